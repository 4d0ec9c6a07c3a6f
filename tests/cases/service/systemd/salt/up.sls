{% for name, command in [['web', '/bin/sleep ' ~ pillar.get('seconds', 1000)], ['db', '/bin/sleep 1000'], ['broken', '/bin/false']] %}
{{ name }}-unit:
  file.managed:
    - name: /lib/systemd/system/{{ name }}.service
    - show_changes: false
    - contents: |
        [Service]
        ExecStartPre=/bin/sh -c 'echo {{ name }} start {{ command }} >>/run/actions'
        ExecStart{{ 'Pre' if name == 'broken' }}={{ command }}
        ExecStart{{ 'Post=/bin/true' if name != 'broken' else '=/bin/true' }}
        ExecReload=/bin/sh -c 'echo {{ name }} reload >>/run/actions'
        [Install]
        WantedBy=multi-user.target
        Alias={{ name }}-alias.service
{% endfor %}
web: {service.running: [{enable: true}, {watch: [web-unit]}]}
db: {service.running: [{reload: true}, {unmask: true}, {watch: [web-unit]}]}
