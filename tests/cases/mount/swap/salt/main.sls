/tmp/new:
  mount.swap
/tmp/listed:
  mount.swap
