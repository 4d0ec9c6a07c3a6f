volume:
  lvm:
{% if pillar.keep %}
    - vg_present
{% elif pillar.drop %}
    - vg_absent
{% else %}
    - lv_present
{% endif %}
    - devices: /dev/sdb
