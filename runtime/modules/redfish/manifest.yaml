format: 1
name: redfish
summary: Reads a server's inventory, and sets its power and boot device, through its Redfish BMC.
permissions:
  connect: [$device]
  call:
    - redfish.boot_device
    - redfish.power_off
    - redfish.power_on
    - redfish.power_state
    - redfish.set_boot_device
