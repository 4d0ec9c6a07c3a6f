{#- The benchmark copies this file once for each component. #}
{%- set tplroot = tpldir.split('/')[0] %}
{%- from tplroot ~ '/map.jinja' import shop with context %}
{%- from tplroot ~ '/sources.jinja' import sources with context %}
{%- set name = sls.split('.')[-1] %}
{%- set component = shop.components[name] %}

include:
  - {{ tplroot }}.package

shop-{{ name }}-folder:
  file.directory:
    - name: {{ shop.config_dir }}/{{ name }}
    - require:
      - sls: {{ tplroot }}.package

{%- for site, own in component.get('sites', {}) | dictsort %}
{%-   set settings = component.settings.copy() %}
{%-   do settings.update(own) %}

shop-{{ name }}-{{ site }}:
  file.managed:
    - name: {{ '%s/%s/%s.conf' | format(shop.config_dir, name, site) }}
    - source: {{ sources(tplroot, name ~ '.conf', shop.switches) }}
    - user: {{ shop.user }}
    - group: {{ shop.group }}
    - mode: {{ component.mode | yaml_dquote }}
    - template: jinja
    - context: {{ settings | json }}
    - require:
      - file: shop-{{ name }}-folder
    - watch_in:
      - service: shop-{{ name }}-service
{%- endfor %}

shop-{{ name }}-service:
  service.running:
    - name: shop@{{ name }}
    - enable: true
