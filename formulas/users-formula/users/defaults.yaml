# By os_family. The pillar's users-formula:lookup overrides these.
families:
  Debian:
    shell: /bin/bash
    system_shell: /usr/sbin/nologin
    sudo_package: sudo
    sudoers_dir: /etc/sudoers.d
    visudo: /usr/sbin/visudo
  RedHat:
    shell: /bin/bash
    system_shell: /sbin/nologin
    sudo_package: sudo
    sudoers_dir: /etc/sudoers.d
    visudo: /usr/sbin/visudo

# Keys that go to user.present or group.present as they are.
user_arguments: [uid, fullname, home, createhome, shell, system, password, enforce_password, expire,
                 groups, optional_groups, remove_groups]
group_arguments: [gid, system, members, addusers, delusers]

# Keys that the formula acts on itself.
user_keys: [absent, purge, force, prime_group, ssh_auth, ssh_auth.absent, ssh_auth_file, sudouser, sudo_rules]
group_keys: [absent]

lists: [groups, optional_groups, members, addusers, delusers, ssh_auth, ssh_auth.absent, ssh_auth_file, sudo_rules]
switches: [absent, purge, force, sudouser, system]
