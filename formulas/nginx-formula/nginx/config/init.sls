{#- Every file that nginx reads. The service watches the states whose IDs start with nginx_config. #}
{%- from 'nginx/map.jinja' import nginx with context %}
{%- from 'nginx/state.jinja' import state %}
{%- from 'nginx/syntax.jinja' import add_content %}

include:
  - nginx.pkg
  - nginx.config.certificates
  - nginx.config.servers

{%- set installed = [{'pkg': 'nginx_install'}] %}

{%- set file = {'name': nginx.lookup.conf_file, 'require': installed} %}
{%- do add_content(file, nginx.server.config, is_main=true) %}
{{ state('nginx_config', 'file.managed', file, nginx.server.opts) }}

{%- for name, config in nginx.snippets.items() %}
  {%- set file = {'name': nginx.lookup.snippets_dir ~ '/' ~ name, 'makedirs': true, 'require': installed} %}
  {%- do add_content(file, config) %}
{{ state('nginx_config_snippet_' ~ name, 'file.managed', file) }}
{%- endfor %}
