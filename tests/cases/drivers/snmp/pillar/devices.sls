{% set secrets = "auth_password: auth-secret, priv_password: priv-secret" %}
{% set v2 = "community: looker, write_community: changer" %}
{% if grains.id == "edge" %}
proxy: {proxytype: snmp, host: 127.0.0.1, timeout: 30, user: sha-aes, auth_protocol: SHA-1, priv_protocol: AES-128, {{ secrets }}}
{% elif grains.id == "manager" %}
resources:
  snmp:
    host: 127.0.0.1
    timeout: 30
    hosts:
      v2: { {{ v2 }} }
      v2-reader: {version: 2c, community: looker}
      v3-open: {user: open}
      v3-signed: {version: 3, user: signed, auth_password: auth-secret}
      {% for user in "md5-des sha-aes sha224-aes192 sha256-aes256 sha384-aes sha512-aes256 md5-aes256 sha-aes192c sha-aes256c".split() %}
      {% set auth, priv = user.split("-") %}
      v3-{{ user }}: {user: {{ user }}, auth_protocol: {{ auth }}, priv_protocol: {{ priv }}, {{ secrets }}}
      {% endfor %}
      relayed-v2: {port: 1161, timeout: 1, retries: 20, {{ v2 }}}
      relayed-v3: {port: 1161, user: signed, auth_password: auth-secret}
      bad-community: {community: wrong, timeout: 0.1, retries: 1}
      bad-level: {user: signed, {{ secrets }}}
      bad-mix: {community: looker, auth_password: auth-secret}
      bad-password: {user: signed, auth_password: wrong-secret}
      bad-port: {community: looker, port: 1162}
      bad-privacy: {user: sha-aes, priv_password: priv-secret}
      bad-protocol: {user: signed, auth_password: auth-secret, auth_protocol: sha3}
      bad-spelling: {comunity: looker}
      bad-user: {user: nobody, auth_password: auth-secret}
      bad-weak: {user: sha-aes, auth_password: auth-secret}
{% endif %}
