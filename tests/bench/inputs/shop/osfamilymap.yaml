Debian:
  package: shop-server
RedHat:
  package: shopd
Suse:
  package: shop2
Arch: {}
