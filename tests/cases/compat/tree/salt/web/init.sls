{% from tpldir ~ '/map.jinja' import web %}
{% do salt['cmd.run']('touch /case/ran-template') %}
{% do salt.file.remove('/case/keep') %}
{% if grains.os == 'Windows' %}
iis:
  win_iis.deployed:
    - name: {{ salt['reg.read_value']('HKLM', 'x') }}
{% else %}
/case/made:
  file.managed:
    - source: salt://{{ slspath }}/files/site.conf
    - template: jinja
    - attrs: i
    - selinux: {{ web.label }}
    - contents: |
        not:
          a.state:
            - attrs: i
{% endif %}

touch /case/ran-state:
  cmd.run:
    - use_vt: True
    - unless:
      - fun: lvm.lvdisplay
    - onfail_stop: True
    - require:
      - file: /case/made

/case/keep:
  file:
    - tidied
    - age: 3

/case/old:
  file.managed: [{source: 'salt://web/files/old.mako'}, {template: mako}]

old-style:
  module.run:
    - name: status.procs

new-style:
  module.run:
    - test.ping: []
    - network.traceroute:
      - host: __slot__:salt:network.fqdns()

short: mine.present

chosen:
  service.{{ 'running' if web.on else 'dead' }}:
    - name: {{ salt[web.getter]() }}

/case/versioned:
  file.managed:
    - source: salt://web/files/site-{{ web.version }}.cfg
    - template: jinja
