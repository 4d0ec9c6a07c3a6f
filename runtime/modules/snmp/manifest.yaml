format: 1
name: snmp
summary: Reads and sets the values of a device that speaks SNMP v2c or v3.
permissions:
  connect: ['$device:161']
  call: [snmp.get, snmp.set]
