functions:
  module.run:
    - ssh.check_known_host: [user: ada, hostname: 127.0.0.1, key: AAAAelse]
    - ssh.get_known_host_entries: [ada, 127.0.0.1, port: 2222]
    - ssh.recv_known_host_entries: [127.0.0.1, enc: ed25519]
    - ssh.set_known_host: [user: ada, hostname: 127.0.0.1, enc: ssh-ed25519]
{%- do salt.ssh.hash_known_hosts('ada') %}
{%- do salt.ssh.rm_known_host('bob', '127.0.0.1') %}
    - ssh.check_known_host:removed: [user: bob, hostname: 127.0.0.1]
    - test.echo:host: [{{ salt.ssh.host_keys('/srv/keys', private=False) | sort | tojson }}]
    - test.echo:user: [{{ salt.ssh.user_keys('ada', '/srv/keys/ssh_host_ecdsa_key.pub', False).ada | list | tojson }}]
