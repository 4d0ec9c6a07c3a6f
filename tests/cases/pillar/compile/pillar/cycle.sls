include: [app]
cycle: {{ grains.role }} {{ salt['grains.get']('id') }}
