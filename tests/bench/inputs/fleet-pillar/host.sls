{% from 'map.jinja' import site, number %}
id: {{ grains.id }}
network:
  name: {{ grains.id }}.{{ site.domain }}
  address: 10.1.{{ number // 256 }}.{{ number % 256 }}
  rack: {{ number % 10 }}
  resolvers: {{ site.resolvers | json }}
time_servers: {{ site.time_servers | json }}
