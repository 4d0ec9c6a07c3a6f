mark:
  file.managed:
    - name: /case/out/{{ pillar.name }}
    - contents: {{ pillar.event.data.words | json }}
