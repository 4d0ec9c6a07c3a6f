Linux:
  config_dir: /etc/shop
  group: shop
FreeBSD:
  group: wheel
