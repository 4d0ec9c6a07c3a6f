{% import_text "ca.pem" as ca %}
{% set system = "00000000-0000-4000-8000-00000000000" %}
{% if grains.id == "edge" %}
proxy:
  proxytype: redfish
  url: https://localhost:8443/redfish/v1/
  user: admin
  password: bmc-secret
  ca_cert: {{ ca | tojson }}
  system: {{ system }}1
{% elif grains.id == "manager" %}
resources:
  redfish:
    url: https://localhost:8443
    user: admin
    password: bmc-secret
    ca_cert: {{ ca | tojson }}
    hosts:
      second: {system: {{ system }}2}
      rack: {url: "http://127.0.0.1:8001"}
      bad-authority: {ca_cert: null}
      bad-choice:
      bad-password: {password: wrong-secret}
      bad-spelling: {username: admin}
      bad-system: {system: 3}
{% endif %}
