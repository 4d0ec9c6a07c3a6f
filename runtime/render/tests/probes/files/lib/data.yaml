port: {{ x | default(22) }}
mode: 0644
lines: |
  a
  b
