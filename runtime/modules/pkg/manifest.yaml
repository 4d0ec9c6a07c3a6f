format: 1
name: pkg
summary: Installs and removes the system's packages, with apt, dnf or yum.
permissions:
  read:
    - /var/lib/dpkg
    - /var/lib/apt/lists
    - /etc/apt
    - /var/lib/rpm
    - /usr/lib/sysimage/rpm
    - /etc/yum.repos.d
    - /etc/yum.conf
    - /etc/dnf
    - /run/systemd/system
  # Refreshing only downloads to the package manager's cache, and a dry run needs it to predict an upgrade.
  query:
    - apt-get -q update
    - apt-get --just-print ...
    - apt-cache -q policy ...
    - apt-cache -q show *...
    - apt-cache -q dumpavail
    - dpkg-query --search *
    - dpkg-query --listfiles *
    - dpkg-deb --show --showformat=* *
    - rpm --query --all --nodigest --nosignature --queryformat=*
    - rpm --query --package --nosignature --queryformat=* *
    - rpm --query --file --queryformat=* *
    - rpm --query --whatprovides *
    - rpm --query --list *
    - dnf --quiet list ...
    - dnf --quiet versionlock list
    - dnf --quiet --assumeyes clean expire-cache ...
    - dnf --quiet --assumeyes check-update ...
    - yum --quiet list ...
    - yum --quiet versionlock list
    - yum --quiet --assumeyes clean expire-cache ...
    - yum --quiet --assumeyes check-update ...
  run:
    - apt-get ...
    - apt-mark hold *
    - apt-mark unhold *
    - dpkg --set-selections
    - dnf ...
    - yum ...
    - systemd-run --scope --quiet apt-get ...
    - systemd-run --scope --quiet dnf ...
    - systemd-run --scope --quiet yum ...
  environment: ["*"]
  config: [systemd.scope]
  call: [cp.cache_file, debconf.set_file]
  states: [pkgrepo.managed, pkgrepo.absent]
