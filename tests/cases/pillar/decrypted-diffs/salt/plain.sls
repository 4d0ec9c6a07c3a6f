{% set secret = pillar.db.Passwords.ann %}
/case/named.conf: {file.managed: [contents: 'setting = {{ secret }}']}
/case/keyvalue.conf: {file.keyvalue: [key: setting, value: {{ secret }}, separator: ' = ']}
/case/merged.conf: {file.serialize: [dataset: {setting: {{ secret }}}, serializer: json, merge_if_exists: true]}
/case/gateway.conf: {file.managed: [contents: 'setting = {{ pillar.proxy_pass }}']}
/case/key.conf: {file.managed: [contents: '-----BEGIN PRIVATE KEY-----']}
/case/private.conf: {file.managed: [contents: setting = new]}
/case/edited.conf: {file.replace: [pattern: old, repl: new]}
/case/shown.conf: {file.managed: [contents: setting = new, show_changes: true]}
