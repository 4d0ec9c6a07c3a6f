{%- from 'openssh/map.jinja' import openssh with context %}
{%- set lookup = openssh.lookup %}
{#- With nothing in the pillar the file is left alone, so a pillar that went missing cannot move the port. #}
{%- set is_configured = 'sshd_config' in pillar %}

openssh_install:
  pkg.installed:
    - name: {{ lookup.server | json }}

{%- if is_configured %}

# sshd checks no config without a host key, and Red Hat makes them only when the service starts.
openssh_host_keys:
  cmd.run:
    - name: ssh-keygen -A
    - unless: ls /etc/ssh/ssh_host_*_key
    - require:
      - pkg: openssh_install
  {%- if lookup.run_dir %}

openssh_run_dir:
  file.directory:
    - name: {{ lookup.run_dir | json }}
    - mode: '0755'
    - require_in:
      - file: openssh_config
  {%- endif %}

openssh_config:
  file.managed:
    - name: {{ lookup.sshd_config | json }}
    - source: salt://openssh/files/sshd_config.jinja
    - template: jinja
    - backup: minion
  {#- A dry run may have neither sshd nor the keys that the real run adds. #}
  {%- if not opts.get('test') %}
    - check_cmd:
      - {{ (lookup.sshd_binary | quote ~ ' -t -f') | json }}
    {%- if openssh.check_logins %}
      {%- set script = salt['cp.cache_file']('salt://openssh/files/check-logins.sh', saltenv) %}
      - {{ ('sh ' ~ script | quote ~ ' ' ~ lookup.sshd_binary | quote) | json }}
    {%- endif %}
  {%- endif %}
    - require:
      - cmd: openssh_host_keys
{%- endif %}

openssh_service:
  service.{{ 'running' if openssh.sshd_enable else 'dead' }}:
    - name: {{ lookup.service | json }}
    - enable: {{ openssh.sshd_enable }}
    - require:
      - pkg: openssh_install
{%- if is_configured and openssh.sshd_enable %}
    - reload: true
    - watch:
      - file: openssh_config
{%- endif %}
