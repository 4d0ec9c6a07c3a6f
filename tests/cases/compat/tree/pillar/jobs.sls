password: hunter2-{{ salt['vault.read_secret']('hunter2') }}
schedule:
  report:
    function: status.procs
    args: [hunter2]
    minutes: {{ 5 }}
    returner: mysql
beacons:
  load:
    - averages: {1m: [0, 2]}
  journald:
    - token: hunter2
mine_functions:
  addresses:
    mine_function: network.ip_addrs
  network.arp: []
proxy:
  proxytype: napalm
  passwd: hunter2
