{% from 'map.jinja' import site %}
frontend:
  user: {{ site.web_user }}
  workers: {{ 2 * grains.num_cpus }}
  role: {{ grains.role }}
