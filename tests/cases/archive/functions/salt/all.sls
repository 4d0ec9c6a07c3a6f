{% set answers = [
  salt['archive.list']('/tmp/www/app.tar.xz'),
  salt['archive.list']('/tmp/www/app.zip', verbose=True),
  salt['archive.list']('/tmp/www/app.tar.gz', strip_components=1, verbose=True),
  salt['archive.is_encrypted']('/tmp/www/app.zip'),
  salt['archive.is_encrypted']('/tmp/www/secret.zip'),
  salt['archive.unzip']('/tmp/www/app.zip', '/tmp/a', excludes='app/README', trim_output=2),
  salt['archive.cmd_unzip']('/tmp/www/app.zip', '/tmp/b', options='-q'),
  salt['archive.zip']('/tmp/new.zip', 'bin,README', cwd='/tmp/src/app'),
  salt['archive.cmd_zip']('/tmp/cmd.zip', 'bin', cwd='/tmp/src/app'),
  salt['archive.tar']('cvf', '/tmp/new.tar', 'README,bin', cwd='/tmp/src/app'),
  salt['archive.gzip']('/tmp/new.tar'),
  salt['archive.gunzip']('/tmp/new.tar.gz', options='-k'),
  salt['archive.tar']('xvzf', '/tmp/new.tar.gz', dest='/tmp/a'),
  salt['archive.list']('/tmp/large.zip'),
  salt['archive.unzip']('/tmp/large.zip', '/tmp/c'),
] %}
/tmp/answers:
  file.managed:
    - contents: {{ answers | map('tojson') | list | tojson }}
