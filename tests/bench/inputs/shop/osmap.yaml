Ubuntu:
  package: shop-full
Fedora:
  package: shop-ng
Amazon: {}
