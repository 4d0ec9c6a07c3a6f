{#- A server is switched on by a link to its file, or else by its file's name. #}
{%- from 'nginx/map.jinja' import nginx with context %}
{%- from 'nginx/state.jinja' import state %}
{%- from 'nginx/syntax.jinja' import add_content %}

include:
  - nginx.pkg

{%- set lookup, servers = nginx.lookup, nginx.servers %}
{%- set installed = [{'pkg': 'nginx_install'}] %}
{%- set declared, spared = [], [] %}

{%- macro declare(id, function, arguments, opts={}) %}
  {%- do declared.append({'file': id}) %}
  {%- do arguments.update({'require': installed + arguments.get('require', [])}) %}
{{ state(id, function, arguments, opts) }}
{%- endmacro %}

{%- for name, server in servers.managed.items() %}
  {%- set file_id, switch_id = 'nginx_config_server_' ~ name, 'nginx_config_switch_' ~ name %}
  {%- set available_dir = server.get('available_dir', lookup.server_available) %}
  {%- set enabled_dir = server.get('enabled_dir', lookup.server_enabled) %}
  {%- set is_linked = lookup.server_use_symlink and available_dir != enabled_dir %}
  {#- Without links, nginx.conf includes only the files that end in .conf. #}
  {%- set needs_suffix = not lookup.server_use_symlink and enabled_dir == lookup.server_enabled
                         and not (name | string).endswith('.conf') %}
  {%- set file_name = name ~ ('.conf' if needs_suffix else '') %}
  {%- set on_path = enabled_dir ~ '/' ~ file_name %}
  {%- set off_path = available_dir ~ '/'
                     ~ (file_name if is_linked else server.get('disabled_name', file_name ~ servers.disabled_postfix)) %}
  {%- set enabled = server.get('enabled', true) %}
  {%- for path in [on_path, off_path] %}
    {%- do spared.append(path.split('/')[-1] | regex_escape) %}
  {%- endfor %}

  {%- if server.get('deleted') %}
{{ declare(switch_id, 'file.absent', {'name': on_path}) }}
{{ declare(file_id, 'file.absent', {'name': off_path}) }}

  {%- elif enabled %}
    {%- set has_config = server.get('config') is not none %}
    {%- if has_config %}
      {%- set file = {'name': off_path if is_linked else on_path, 'makedirs': true, 'require': []} %}
      {%- for requisite in (server.get('requires') or {}).items() %}
        {%- do file.require.append(dict([requisite])) %}
      {%- endfor %}
      {%- if not server.get('overwrite', true) %}
        {%- do file.update({'replace': false}) %}
      {%- endif %}
      {%- do add_content(file, server.config) %}
{{ declare(file_id, 'file.managed', file, servers.managed_opts) }}
    {%- endif %}
    {%- if is_linked and not has_config %}
{{ declare(file_id, 'file.exists', {'name': off_path}) }}
    {%- endif %}
    {%- if is_linked %}
      {%- set link = {'name': on_path, 'target': off_path, 'makedirs': true, 'require': [{'file': file_id}]} %}
{{ declare(switch_id, 'file.symlink', link, servers.symlink_opts) }}
    {%- elif not has_config %}
{{ declare(switch_id, 'file.rename', {'name': on_path, 'source': off_path}, servers.rename_opts) }}
    {%- endif %}

  {%- elif enabled is not none and is_linked %}
{{ declare(switch_id, 'file.absent', {'name': on_path}) }}
  {%- elif enabled is not none %}
{{ declare(switch_id, 'file.rename', {'name': off_path, 'source': on_path, 'force': true}, servers.rename_opts) }}
  {%- endif %}
{%- endfor %}

{%- for folder in [lookup.server_enabled, lookup.server_available] | unique %}
  {%- set directory = {'name': folder, 'makedirs': true, 'require': installed + declared} %}
  {%- if servers.purge_servers_config %}
    {%- do directory.update({'clean': true, 'exclude_pat': 'E@^(' ~ spared | join('|') ~ ')$'}) %}
  {%- endif %}
{{ state('nginx_config_folder_' ~ folder, 'file.directory', directory, servers.dir_opts) }}
{%- endfor %}
