by fingerprint:
  ssh_known_hosts.present:
    - name: 127.0.0.1
    - user: ada
    - enc: ssh-ed25519
    - fingerprint: "{{ salt.environ.get('FINGERPRINT') }}"
another port:
  ssh_known_hosts.present:
    - name: 127.0.0.1
    - user: ada
    - port: 2222
    - enc: ssh-ed25519
    - hash_known_hosts: False
every key:
  ssh_known_hosts.present:
    - name: 127.0.0.1
    - user: bob
given.test:
  ssh_known_hosts.present:
    - user: cy
    - enc: ssh-ed25519
    - key: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB
wrong fingerprint:
  ssh_known_hosts.present:
    - name: 127.0.0.1
    - user: cy
    - fingerprint: aa:bb
closed port:
  ssh_known_hosts.present:
    - name: 127.0.0.1
    - port: 2223
    - hash_known_hosts: False
never.test:
  ssh_known_hosts.absent:
    - user: cy
