shop:
  package: shop
  config_dir: /usr/local/etc/shop
  user: root
  group: root
  switches:
    - id
    - kernel
