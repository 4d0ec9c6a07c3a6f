hashes:
  module.run:
    - shadow.gen_password:a: [pässword, crypt_salt: somesalt]
    - shadow.gen_password:b: [password, crypt_salt: rounds=1000$a-salt-of-more-than-sixteen, algorithm: sha256]
entry:
  module.run:
    - shadow.set_password: [ada, $6$salt$hash]
    - shadow.lock_password: [ada]
    - shadow.set_date: [ada, '2024-03-01']
    - shadow.set_expire: [ada, '2100-03-01']
    - shadow.set_mindays: [ada, 1]
    - shadow.set_maxdays: [ada, 2]
    - shadow.set_warndays: [ada, 3]
    - shadow.set_inactdays: [ada, 4]
    - shadow.info: [ada]
emptied:
  module.run:
    - shadow.unlock_password: [ada]
    - shadow.del_password: [ada]
    - shadow.set_expire: [ada, -1]
    - shadow.info: [ada]
    - shadow.info:nobody: [nobody-at-all]
