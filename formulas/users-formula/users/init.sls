{%- from 'users/map.jinja' import defaults, groups, lookup, users with context %}

{#- Written as JSON, so that no text from the pillar is read as YAML. #}
{%- macro state(id, function, arguments, given={}, passed=[]) %}
  {%- for key in passed if key in given %}
    {%- do arguments.update({key: given[key]}) %}
  {%- endfor %}
{{ id | json }}:
  {{ function }}:
  {%- for key, value in arguments.items() %}
    - {{ key }}: {{ value | json }}
  {%- endfor %}
{%- endmacro %}

{#- sudo skips a file with a dot in its name. #}
{%- macro sudoers(name) %}{{ lookup.sudoers_dir }}/salt-{{ name.replace('.', '+') }}{% endmacro %}

{%- set arrivals = [] %}

{%- for name, group in groups.items() if not group.get('absent') %}
{{ state('users_group_' ~ name, 'group.present', {'name': name}, group, ['gid', 'system']) }}
{%- endfor %}

{%- if users.values() | selectattr('sudouser', 'defined') | selectattr('sudouser') | list %}
{{ state('users_sudo', 'pkg.installed', {'name': lookup.sudo_package}) }}
{%- endif %}

{%- for name, user in users.items() if not user.get('absent') %}
  {%- set id = 'users_user_' ~ name %}
  {%- set account = {'name': name, 'remove_groups': false, 'require': []} %}
  {%- set after_account = [{'user': id}] %}
  {%- do arrivals.extend(after_account) %}
  {#- An account that exists keeps its shell. #}
  {%- if not salt['user.info'](name) %}
    {%- do account.update({'shell': lookup.system_shell if user.get('system') else lookup.shell}) %}
  {%- endif %}
  {%- for group in user.get('groups', []) if group in groups and not groups[group].get('absent') %}
    {%- do account.require.append({'group': 'users_group_' ~ group}) %}
  {%- endfor %}
  {%- if 'prime_group' in user %}
    {%- set primary = user.prime_group.get('name', name) %}
    {%- do account.update({'gid': primary}) %}
    {%- do account.require.append({'group': 'users_primary_' ~ name}) %}
{{ state('users_primary_' ~ name, 'group.present', {'name': primary}, user.prime_group, ['gid']) }}
  {%- endif %}
{{ state(id, 'user.present', account, user, defaults.user_arguments) }}

  {%- if 'ssh_auth_file' in user %}
    {%- do arrivals.append({'ssh_auth': 'users_keys_' ~ name}) %}
{{ state('users_keys_' ~ name, 'ssh_auth.manage', {'user': name, 'ssh_keys': user.ssh_auth_file, 'require': after_account}) }}
  {%- endif %}
  {%- set added = [] %}
  {%- for key in user.get('ssh_auth', []) %}
    {%- set key_id = 'users_key_' ~ name ~ '/' ~ loop.index %}
    {%- do added.append({'ssh_auth': key_id}) %}
{{ state(key_id, 'ssh_auth.present', {'name': key.strip(), 'user': name, 'require': after_account}) }}
  {%- endfor %}
  {%- do arrivals.extend(added) %}
  {#- An old key goes only once the new ones are in. #}
  {%- for key in user.get('ssh_auth.absent', []) %}
{{ state('users_old_key_' ~ name ~ '/' ~ loop.index, 'ssh_auth.absent', {'name': key.strip(), 'user': name, 'require': after_account + added}) }}
  {%- endfor %}

  {%- if user.get('sudouser') %}
    {%- do arrivals.append({'file': 'users_sudoers_' ~ name}) %}
    {%- set lines = ["# Written by Salt's users formula, which will overwrite any edit."] %}
    {%- for rule in user.sudo_rules %}
      {%- do lines.append(name ~ ' ' ~ rule.strip()) %}
    {%- endfor %}
    {%- set file = {'name': sudoers(name), 'contents': lines | join('\n'), 'user': 'root', 'group': 'root', 'mode': '0440',
                    'require': after_account + [{'pkg': 'users_sudo'}]} %}
    {#- A dry run has not installed visudo. #}
    {%- if not opts.get('test') or salt['file.file_exists'](lookup.visudo) %}
      {%- do file.update({'check_cmd': lookup.visudo ~ ' -c -f'}) %}
    {%- endif %}
{{ state('users_sudoers_' ~ name, 'file.managed', file) }}
  {%- else %}
{{ state('users_sudoers_' ~ name, 'file.absent', {'name': sudoers(name)}) }}
  {%- endif %}
{%- endfor %}

{#- Apart from the group itself, since its members may need the group, and it needs them. #}
{%- for name, group in groups.items() if not group.get('absent') %}
  {%- set members = ['members', 'addusers', 'delusers'] | select('in', group) | list %}
  {%- if members %}
{{ state('users_members_' ~ name, 'group.present', {'name': name, 'require': [{'group': 'users_group_' ~ name}]}, group, members) }}
  {%- endif %}
{%- endfor %}

{#- One administrator is not removed while the one who takes over cannot yet get in. #}
{%- for name, user in users.items() if user.get('absent') %}
{{ state('users_sudoers_' ~ name, 'file.absent', {'name': sudoers(name), 'require': arrivals}) }}
{{ state('users_user_' ~ name, 'user.absent', {'name': name, 'require': arrivals}, user, ['purge', 'force']) }}
{%- endfor %}

{%- for name, group in groups.items() if group.get('absent') %}
{{ state('users_group_' ~ name, 'group.absent', {'name': name}) }}
{%- endfor %}
