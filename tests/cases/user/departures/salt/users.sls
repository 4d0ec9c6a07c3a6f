fresh:
  user.present:
    - password: $6$salt$hash
    - password_lock: True
ada:
  user.present:
    - password: $6$salt$hash
    - password_lock: True
bob:
  user.present:
    - gid: users
    - allow_gid_change: True
cy: user.present
contradiction:
  group.present:
    - members: [ada]
    - addusers: [bob]
