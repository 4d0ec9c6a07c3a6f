{% import_text "ca.pem" as ca %}
{% import_text "bare.pem" as bare %}
{% import_text "named.pem" as named %}
{% set url = "url: 'https://localhost:8443/api'" %}
{% if grains.id == "edge" %}
proxy: {proxytype: rest, {{ url }}, token: t0ken/secret, ca_cert: {{ ca | tojson }}, grains_path: system}
{% elif grains.id == "manager" %}
resources:
  rest:
    {{ url }}
    token: |
      t0ken/secret
    ca_cert: {{ ca | tojson }}
    hosts:
      pdu: {grains_path: system}
      pdu-keyed: {token_header: X-Key, ping_path: system}
      pdu-unverified: {ca_cert: null, verify_ssl: false}
      self-bare: {url: "https://127.0.0.1:8445/api", ca_cert: {{ bare | tojson }} }
      self-named: {url: "https://localhost:8446/api", ca_cert: {{ named | tojson }} }
      self-misnamed: {url: "https://127.0.0.1:8446/api", ca_cert: {{ named | tojson }} }
      self-other: {url: "https://localhost:8446/api", ca_cert: {{ bare | tojson }} }
      bad-authority: {ca_cert: null}
      bad-file: {ca_cert: /case/ca.pem}
      bad-name: {url: "https://127.0.0.1:8443/api"}
      bad-spelling: {verify_tls: false}
      bad-header: {token: null, headers: {Authorization: Basic wr0ng}}
      bad-token: {token: wr0ng/secret}
      bad-url: {url: "https://admin:secret@localhost:8443/api"}
      bad-verify: {ca_cert: null, verify_ssl: None}
{% endif %}
