several:
  iptables.append:
    - rules:
        - {name: wrong, chain: INPUT, jump: NOWHERE}
        - {name: right, chain: INPUT, i: notary0, jump: ACCEPT}
USED:
  iptables.chain_absent
misspelled:
  iptables.delete: [{chain: INPUT}, {sorce: 10.0.0.1}, {jump: ACCEPT}]
quoted:
  iptables.append: [{chain: OUTPUT}, {comment: 'the "main" rule'}, {jump: ACCEPT}]
