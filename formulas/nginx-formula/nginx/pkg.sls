{%- from 'nginx/map.jinja' import nginx with context %}
{%- from 'nginx/state.jinja' import state %}

{%- set package = nginx.lookup.package %}
{{ state('nginx_install', 'pkg.installed', {'name' if package is string else 'pkgs': package}, nginx.package.opts) }}
