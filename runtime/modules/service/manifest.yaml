format: 1
name: service
summary: Starts, stops and enables services, with systemd or with init scripts.
permissions:
  read:
    - /etc/init.d
    - /etc/rc.d
    - /etc/rcS.d
    - /etc/rc1.d
    - /etc/rc2.d
    - /etc/rc3.d
    - /etc/rc4.d
    - /etc/rc5.d
    - /etc/systemd/system
    - /run/systemd/system
    - /lib/systemd/system
    - /usr/lib/systemd/system
    - /usr/local/lib/systemd/system
  query:
    - systemctl show --property=*... *
    - systemctl is-enabled *
    - systemctl list-unit* --full --plain --no-legend
    - /etc/init.d/* status
    - runlevel
  run:
    - systemctl daemon-reload
    - systemctl --no-block... start *
    - systemctl --no-block... stop *
    - systemctl --no-block... restart *
    - systemctl --no-block... reload *
    - systemctl --no-block... force-reload *
    - systemctl enable *
    - systemctl disable *
    - systemctl --runtime... mask *
    - systemctl --runtime... unmask *
    - /etc/init.d/* *
    - update-rc.d * *
    - chkconfig * *
  environment: [SYSTEMD_OFFLINE]
  call: [status.pid]
