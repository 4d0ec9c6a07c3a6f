# By os_family. The pillar's openssh:lookup overrides these.
families:
  Debian:
    service: ssh
    # sshd checks no config without this folder, which only the running service has.
    run_dir: /run/sshd
  RedHat:
    service: sshd
    run_dir: null

settings:
  lookup:
    server: openssh-server
    sshd_binary: /usr/sbin/sshd
    sshd_config: /etc/ssh/sshd_config
  sshd_enable: true
  check_logins: true

# How sshd takes a list. Any other keyword is repeated, a line for each item.
separators:
  ',': [casignaturealgorithms, ciphers, hostbasedacceptedalgorithms, hostkeyalgorithms, kexalgorithms,
        logverbose, macs, pubkeyacceptedalgorithms, pubkeyacceptedkeytypes]
  ' ': [acceptenv, allowgroups, allowusers, authenticationmethods, authorizedkeysfile, channeltimeout,
        denygroups, denyusers, permitlisten, permitopen, pubkeyauthoptions, setenv]
