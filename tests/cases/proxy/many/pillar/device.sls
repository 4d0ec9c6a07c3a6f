{% set ports = {'a': 7001, 'b': 7002, 'down': 7003, 'mute': 7004, 'new': 7002} %}
proxy:
  proxytype: gadget
  host: 127.0.0.1
  port: {{ ports[grains.id] }}
  secret: {{ grains.id }}
model: {{ grains.get('model', 'unknown') }}
