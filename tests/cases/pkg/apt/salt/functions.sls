{%- set answers = [
  salt['pkg.version']('alpha'),
  salt['pkg.version']('beta', 'fussy'),
  salt['pkg.version']('al*'),
  salt['pkg.latest_version']('alpha', 'delta', 'beta', 'no-such-thing', refresh=False),
  salt['pkg.list_repo_pkgs']('alpha'),
  salt['pkg.list_upgrades'](refresh=False),
  salt['pkg.owner']('/etc/alpha.conf', '/etc/nothing'),
  salt['pkg.file_list']('alpha'),
  salt['pkg.install']('beta,gamma', version='1.0-1'),
  salt['pkg.hold']('beta'),
  salt['pkg.get_selections'](state='hold'),
  salt['pkg.upgrade'](refresh=False),
  salt['pkg.unhold'](pkgs=['beta', 'gamma']),
  salt['pkg.remove']('gam*'),
  salt['pkg.list_pkgs'](removed=True),
  salt['pkg.purge']('beta'),
] %}
answers:
  file.managed:
    - name: /tmp/answers
    - contents: {{ answers | map('json') | list | json }}
