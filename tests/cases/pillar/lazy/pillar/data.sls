{% do salt['cmd.shell']('echo compiled >> /case/passes') %}
key: 1
