{% set login = 'host: 127.0.0.1, priv: /case/ssh/key' %}
resources:
  ssh:
    hosts:
      web: { {{ login }}, user: ann, grains: {role: web} }
      db: {host: 127.0.0.1, user: bob, passwd: open sesame, sudo: true}
      odd: { {{ login }}, user: odd }
      hung: { {{ login }}, user: hung, timeout: 600 }
      nameless: {user: ann}
