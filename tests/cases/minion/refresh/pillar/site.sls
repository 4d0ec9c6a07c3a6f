{% do salt['cmd.run']('echo >> /case/compiled', python_shell=True) %}
port: 80
tier: {{ grains.get('tier', 0) }}
