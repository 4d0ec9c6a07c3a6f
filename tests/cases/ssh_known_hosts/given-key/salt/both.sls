{% set key = 'AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB' %}
agrees.test:
  ssh_known_hosts.present:
    - enc: ssh-ed25519
    - key: {{ key }}
    - fingerprint: "80:e3:e0:5c:55:a4:06:85:eb:15:5c:29:8d:fd:12:06:8d:cf:d6:41:6c:f8:8b:c7:e6:af:ef:9d:08:4d:a4:5c"
    - hash_known_hosts: False
differs.test:
  ssh_known_hosts.present:
    - enc: ssh-ed25519
    - key: {{ key }}
    - fingerprint: "aa:bb"
    - hash_known_hosts: False
