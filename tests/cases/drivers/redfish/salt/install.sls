pxe:
  redfish.boot_device

power:
  redfish.powered_on:
    - require:
      - redfish: pxe
