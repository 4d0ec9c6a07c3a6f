{% if grains.id == "edge" %}
proxy: {proxytype: dummy}
{% elif grains.id == "manager" %}
resources:
  dummy:
    resource_ids: [one, two]
{% endif %}
