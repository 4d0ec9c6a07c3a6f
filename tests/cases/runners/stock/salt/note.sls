note:
  file.managed:
    - name: /case/note-{{ grains.id }}
    - contents: {{ pillar.get('word', 'plain') }}
