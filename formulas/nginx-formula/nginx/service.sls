{%- from 'nginx/map.jinja' import nginx with context %}
{%- from 'nginx/state.jinja' import state %}

include:
  - nginx.config

{%- set service = {'name': nginx.lookup.service, 'enable': nginx.service.enable, 'require': [{'pkg': 'nginx_install'}]} %}
{%- if nginx.service.enable %}
  {%- do service.update({'reload': true, 'watch': [{'file': 'nginx_config*'}, {'file': 'nginx_reload_due'}]}) %}
{{ state('nginx_service', 'service.running', service, nginx.service.opts) }}

{#- A dry run has not written the config to check, and `nginx -t` creates missing logs. #}
  {%- if not opts.get('test') %}

# Passes without a change, or else runs to fail with nginx's own words.
nginx_check:
  module.run:
    - nginx.configtest: []
    - unless:
      - fun: nginx.configtest
        get_return: result
    - require:
      - file: nginx_config*

# A failed run has changed files without a reload. The next good run deletes this, and so reloads.
nginx_reload_postponed:
  file.managed:
    - name: /run/nginx.reload-postponed
    - contents: Salt reloads nginx once its config passes the check.
    - onfail:
      - module: nginx_check
  {%- endif %}

nginx_reload_due:
  file.absent:
    - name: /run/nginx.reload-postponed
    - require:
      - file: nginx_config*
  {%- if not opts.get('test') %}
      - module: nginx_check
  {%- endif %}
{%- else %}
{{ state('nginx_service', 'service.dead', service, nginx.service.opts) }}
{%- endif %}
