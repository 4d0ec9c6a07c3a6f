format: 1
name: pkgrepo
summary: Keeps the package repositories of apt, dnf and yum, and apt's keys for them.
permissions:
  # A key may be any file on the machine.
  read: [/]
  write: [/etc/apt, /usr/share/keyrings, /etc/yum.repos.d, $cache]
  run:
    - apt-key add -
    - apt-key del *
    - gpg --homedir * --batch --keyserver * --recv-keys *...
    - gpg --homedir * --batch --export *...
    - gpgconf --homedir * --kill all
    - add-apt-repository --yes ppa:*
  environment: [http_proxy, https_proxy, no_proxy]
  call: [cp.cache_file, pkg.refresh_db]
