arguments:
  git.latest:
    - name: https://127.0.0.1:8443/repo
    - target: /srv/arguments
    - https_user: deploy
    - https_pass: s3cr3t'$x
in-url:
  git.latest:
    - name: https://deploy:s3cr3t%27%24x@127.0.0.1:8443/repo
    - target: /srv/in-url
wrong:
  git.latest:
    - name: https://127.0.0.1:8443/repo
    - target: /srv/wrong
    - https_user: deploy
    - https_pass: s3cr3t-wrong
second-key:
  git.latest:
    - name: ssh://127.0.0.1/tmp/www/repo
    - target: /home/own/clone
    - user: own
    - identity: [/etc/passwd, 'salt://key']
