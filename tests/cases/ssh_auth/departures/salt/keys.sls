{%- for user in ['ada', 'bob', 'cy'] %}
key for {{ user }}:
  ssh_auth.present:
    - name: AAAAgood
    - user: {{ user }}
    - comment: good
{%- endfor %}
host for ada:
  ssh_known_hosts.present:
    - name: example.test
    - user: ada
    - key: AAAAhost
    - enc: ssh-rsa
    - hash_known_hosts: False
two lines:
  ssh_auth.present:
    - name: AAAAgood
    - user: dee
    - comment: "good\nssh-rsa AAAAsmug"
shared folder:
  ssh_auth.present:
    - name: AAAAgood
    - user: dee
    - config: /etc/ssh/keys/%u
AAAAgone:
  ssh_auth.absent:
    - user: eve
host for everyone:
  ssh_known_hosts.present:
    - name: example.test
    - key: AAAAhost
    - enc: ssh-rsa
    - hash_known_hosts: False
