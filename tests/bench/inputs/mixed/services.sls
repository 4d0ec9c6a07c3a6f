{#- Each service has the states that its `parts` name. #}
{%- macro after(name, part, requisite='require') -%}
- {{ requisite }}: [{{ name }}-{{ part }}]
{%- endmacro %}

{%- for name, service in pillar.services.items() %}
{%-   set home = [pillar.target, name] | join('/') %}

{{ name }}-port:
  file.replace:
    - name: {{ home }}/main.conf
    - pattern: '^port \d+$'
    - repl: port {{ service.port }}
    - backup: false

{{ name }}-link:
  file.symlink:
    - name: {{ home }}/current
    - target: releases/none

{%-   if 'line' in service.parts %}
{{ name }}-line:
  file.line:
    - name: {{ home }}/main.conf
    - mode: ensure
    - content: owner {{ service.owner | title }}
    - after: ^port
    {{ after(name, 'port') }}
{%-   endif %}

{%-   if 'append' in service.parts %}
{{ name }}-append:
  file.append:
    - name: {{ home }}/main.conf
    - text:
{%-     for peer in service.peers | sort %}
      - peer {{ loop.index }} {{ peer | upper }}
{%-     endfor %}
    {{ after(name, 'port') }}
{%-   endif %}

{%-   if 'serialize' in service.parts %}
{{ name }}-serialize:
  file.serialize:
    - name: {{ home }}/data.json
    - serializer: json
    - dataset: {{ service.data | tojson }}
{%-   endif %}

{%-   if 'ini' in service.parts %}
{{ name }}-ini:
  ini.options_present:
    - name: {{ home }}/main.ini
    - sections:
        server:
          owner: {{ service.owner }}
          peers: {{ service.peers | map('capitalize') | join(',') }}
{%-   endif %}

{%-   if 'host' in service.parts %}
{{ name }}-host:
  host.present:
    - name: {{ '%s.example.com' | format(name) }}
    - ip: {{ service.address }}
{%-   endif %}

{%-   if 'reload' in service.parts %}
{{ name }}-reload:
  cmd.run:
    - name: echo {{ service.port }} >reloaded
    - cwd: {{ home }}
    {{ after(name, 'port', 'onchanges') }}
{%-   endif %}

{%-   if 'guarded' in service.parts %}
{{ name }}-guarded:
  cmd.run:
    - name: exit 1
{%-     if service.port is even %}
    - creates: {{ home }}/main.conf
{%-     else %}
    - unless: test -e {{ home }}/main.conf
{%-     endif %}
{%-   endif %}

{%-   if 'watch' in service.parts %}
{{ name }}-watch:
  test.succeed_without_changes:
    {{ after(name, 'link', 'watch') }}
{%-   endif %}
{%- endfor %}
