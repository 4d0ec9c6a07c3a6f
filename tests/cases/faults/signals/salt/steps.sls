daemon:
  cmd.run:
    - name: nohup sleep {{ pillar.n }}901 > /dev/null 2>&1 &
background:
  cmd.run:
    - name: sleep {{ pillar.n }}902
    - bg: True
wait:
  cmd.run:
    - name: {{ pillar.command | yaml_dquote }}
/case/after:
  file.managed
