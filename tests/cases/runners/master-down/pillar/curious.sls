stolen: {{ salt['master.pillar']('*') | tojson }}
