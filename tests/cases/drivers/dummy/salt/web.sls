web:
  pkg.installed:
    - pkgs: [nginx, tinc, apache: '2.6']

redbull:
  pkg.removed

apache:
  service.running:
    - watch:
      - pkg: web

samba:
  service.running

ntp:
  service.dead
