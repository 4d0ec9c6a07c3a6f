stores:
  test.nop:
    - seen:
        pillar: {{ pillar['app'] | tojson }}
        pillar.get: {{ salt['pillar.get']('app') | tojson }}
        grains: {{ grains['own'] | tojson }}
        grains.get: {{ salt['grains.get']('own') | tojson }}
