{#- Last in a run, so that they judge what the other states have left. #}
{%- from 'health/map.jinja' import health, service_names with context %}

{%- if health.max_disk_percent is not sameas false %}
health_disks:
  health.disks:
    - max_percent: {{ health.max_disk_percent | json }}
    - mount_points: {{ health.mount_points | json }}
    - order: last
{%- endif %}

{%- if health.max_memory_percent is not sameas false %}
health_memory:
  health.memory:
    - max_percent: {{ health.max_memory_percent | json }}
    - order: last
{%- endif %}

{%- if health.max_load is not sameas false %}
health_load:
  health.load:
    - max_per_processor: {{ health.max_load | json }}
    - order: last
{%- endif %}

{#- Asked here, since a module that could ask would have to be allowed to run any init script. #}
{%- for service in health.services | unique %}
  {%- set name = service_names.get(service, service) %}
{{ ('health_service_' ~ service) | json }}:
  test.configurable_test_state:
    - result: false
    - changes: false
    - comment: {{ (name ~ ' is not running') | json }}
    - unless:
      - fun: service.status
        args: [{{ name | json }}]
    - order: last
{%- endfor %}

{%- for port in health.ports | unique %}
{{ ('health_port_' ~ port) | json }}:
  health.port:
    - number: {{ port | json }}
    - order: last
{%- endfor %}

{%- for url, text in health.pages.items() %}
{{ ('health_page_' ~ url) | json }}:
  health.page:
    - name: {{ url | json }}
    - contains: {{ text | json }}
    - order: last
{%- endfor %}
