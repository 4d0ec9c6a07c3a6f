format: 1
name: alternatives
summary: Chooses which of several programs a shared name such as `editor` stands for.
permissions:
  read: [/etc/alternatives, /var/lib/dpkg/alternatives, /var/lib/alternatives]
  query: [update-alternatives --display *]
  run:
    - update-alternatives --install * * * *
    - update-alternatives --install * * * -[0-9]*
    - update-alternatives --remove * *
    - update-alternatives --set * *
    - update-alternatives --auto *
