sysLocation.0:
  snmp.managed:
    - value: Zürich, rack 4

threshold:
  snmp.managed:
    - oid: .1.3.6.1.4.1.99.1.0
    - value: '-70000'

address:
  snmp.managed:
    - oid: 1.3.6.1.4.1.99.2.0
    - type: hex
    - value: 00 5C 52 FF
