sysctl:
  vm.swappiness: 10
  net.core.somaxconn: 128
