/tmp/note:
  file.managed:
    - contents: {{ grains.id }} {{ pillar.get('word') }}
