{% from 'map.jinja' import site %}
users:
{% for n in range(10) %}
  operator{{ n }}:
    uid: {{ 2000 + n }}
    shell: {{ site.shell }}
    groups: [{{ site.admin_group }}]
{% endfor %}
