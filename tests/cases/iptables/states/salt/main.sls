WEB:
  iptables.chain_present
ssh:
  iptables.append:
    - chain: INPUT
    - jump: ACCEPT
    - match: [state, comment]
    - comment: "Allow SSH #1"
    - connstate: NEW
    - dport: 22
    - proto: tcp
    - source: "! 10.0.0.0/8"
    - save: true
first:
  iptables.insert: [{chain: INPUT}, {position: 1}, {i: lo}, {jump: ACCEPT}]
log:
  iptables.insert: [{chain: INPUT}, {position: -1}, {jump: LOG}, {log-prefix: "seen: "}]
six:
  iptables.append: [{chain: INPUT}, {family: ipv6}, {source: "::1"}, {target: ACCEPT}, {save: /tmp/six}]
several:
  iptables.append:
    - rules:
        - {name: web, chain: INPUT, protocol: tcp, dports: [80, 443], jump: ACCEPT}
        - {name: nat, table: nat, chain: POSTROUTING, o: eth0, jump: MASQUERADE}
telnet:
  iptables.delete: [{chain: INPUT}, {protocol: tcp}, {dport: 23}, {jump: ACCEPT}]
OLD:
  iptables.chain_absent
policy:
  iptables.set_policy: [{chain: FORWARD}, {policy: DROP}, {save: true}]
output:
  iptables.flush: [{chain: OUTPUT}]
