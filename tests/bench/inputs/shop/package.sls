{%- from tpldir ~ '/map.jinja' import shop with context %}

shop-package:
  pkg.installed:
    - name: {{ shop.package }}
