{%- macro show(name, answer) %}
{{ name }}:
  test.show_notification:
    - text: {{ answer | tojson | tojson }}
{%- endmacro %}
{%- macro show_all(name, all) %}{{ show(name, [all.retcode, all.stdout, all.stderr]) }}{% endmacro %}
{%- set cmd = salt.cmd %}
{{ show('no shell', cmd.run('echo a | tr a b $HOME # "two  words" \'\' a\\ b "\\$\\""')) }}
{{ show('shell', [cmd.shell('echo a | tr a b'), cmd.run('echo a | tr a b', python_shell=True)]) }}
{{ show('list', cmd.run(['printf', '%s-', 'a b', 1])) }}
{{ show('other shell', cmd.shell('echo $0', shell='/bin/dash')) }}
{{ show('streams', [cmd.run_stdout('sh -c "echo o; echo e >&2"'), cmd.run_stderr('sh -c "echo o; echo e >&2"')]) }}
{{ show_all('redirect', cmd.run_all('sh -c "echo o; echo e >&2"', redirect_stderr=True, rstrip=False)) }}
{{ show('stdin', [cmd.run('cat', stdin='a\\nb'), cmd.run('cat', stdin='a\\nb', stdin_raw_newlines=True)]) }}
{{ show('cwd', [cmd.run('pwd'), cmd.run('pwd', '/srv'), cmd.run('pwd', runas='ada')]) }}
{{ show('env', cmd.shell('echo $A $B [$C] $LC_TIME', env=[{'A': 'x'}, {'B': 2}, {'C': None}])) }}
{{ show('clean', cmd.run('/usr/bin/env', clean_env=True, env={'A': 'x'}, reset_system_locale=False)) }}
{{ show('path', cmd.shell('echo $PATH', env={'PATH': '/bin'}, prepend_path='/opt/bin')) }}
{{ show('umask', cmd.shell('umask', umask='027')) }}
{{ show('login', cmd.shell('echo $(id -un) $(id -gn) $HOME $USER $LOGNAME $FROM_PROFILE', runas='ada')) }}
{{ show('retcode', [
  cmd.retcode('sh -c "exit 4"', ignore_retcode=True),
  cmd.retcode('sh -c "exit 4"', success_retcodes=[4]),
  cmd.retcode('sh -c "exit 4"', success_retcodes='3,4'),
  cmd.retcode('sh -c "echo all good; exit 4"', success_stdout='good'),
  cmd.retcode('sh -c "kill -9 $$"', ignore_retcode=True),
]) }}
{{ show_all('success_stderr', cmd.run_all('sh -c "echo fine >&2; exit 1"', success_stderr=['fine'])) }}
{{ show_all('hidden', cmd.run_all('echo secret', hide_output=True)) }}
{{ show_all('timeout', cmd.run_all('exec sleep 5', python_shell=True, timeout=0.2)) }}
{{ show('encoding', [cmd.run('printf "\\351"', output_encoding='latin-1'), cmd.run('printf "a\\351"')]) }}
{{ show('template', cmd.run('echo {' ~ '{ grains.id }' ~ '}', template='jinja')) }}
{{ show('background', cmd.run_bg('true') | list) }}
{{ show_all('script', cmd.script('salt://greet.sh', 'a "b c"', cwd='/srv', template='jinja', who='you')) }}
{{ show('script_retcode', cmd.script_retcode('salt://greet.sh', context={'who': 'me'}, runas='ada')) }}
{{ show('missing script', cmd.script('salt://nothing')) }}
{{ show('code', cmd.exec_code('sh', 'echo $1 $2', args=['a', 'b'])) }}
{{ show('which', [cmd.which('sh') is string, cmd.which('/bin/sh'), cmd.which('nothing'), cmd.which_bin(['nothing', '/bin/sh']), cmd.has_exec('sh'), cmd.has_exec('/etc')]) }}
