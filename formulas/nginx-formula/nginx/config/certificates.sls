{#- Their text goes by pillar key, so that it shows in neither the compiled states nor a diff. #}
{%- from 'nginx/map.jinja' import nginx with context %}
{%- from 'nginx/state.jinja' import state %}

include:
  - nginx.pkg

{%- macro from_pillar(file, key, mode) %}
{{ state('nginx_config_tls_' ~ file, 'file.managed', {
  'name': nginx.certificates_path ~ '/' ~ file,
  'contents_pillar': key,
  'mode': mode,
  'show_changes': false,
  'makedirs': true,
  'dir_mode': '0755',
  'require': [{'pkg': 'nginx_install'}],
}) }}
{%- endmacro %}

{%- for domain, settings in nginx.certificates.items() %}
  {%- set key = 'nginx:certificates:' ~ domain %}
{{ from_pillar(domain ~ '.crt', settings.get('public_cert_pillar', key ~ ':public_cert'), '0644') }}
  {%- if 'private_key' in settings or 'private_key_pillar' in settings %}
{{ from_pillar(domain ~ '.key', settings.get('private_key_pillar', key ~ ':private_key'), '0600') }}
  {%- endif %}
{%- endfor %}

{%- for file, text in nginx.dh_param.items() %}
  {%- if text is not string %}
    {%- do raise('the pillar key nginx:dh_param:' ~ file ~ ' must be PEM text: this formula generates none') %}
  {%- endif %}
{{ from_pillar(file, 'nginx:dh_param:' ~ file, '0644') }}
{%- endfor %}
