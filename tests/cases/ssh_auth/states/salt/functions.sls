functions:
  module.run:
    - ssh.auth_keys: [user: cy, fingerprint_hash_type: md5]
    - ssh.set_auth_key: [cy, AAAAmore]
    - ssh.check_key: [cy, AAAAmore, rsa, other, []]
    - ssh.rm_auth_key: [cy, AAAAmore]
    - ssh.set_auth_key_from_file: [cy, salt://team.keys]
    - ssh.check_key_file: [cy, salt://team.keys]
    - ssh.rm_auth_key_from_file: [cy, salt://team.keys]
team:
  ssh_auth.absent:
    - user: ada
    - source: salt://team.keys
missing:
  ssh_auth.present:
    - user: ada
    - source: salt://nothing
