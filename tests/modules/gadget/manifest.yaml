format: 1
name: gadget
summary: Drives a device that answers lines of text, and misbehaves on request, for the proxy's tests.
permissions:
  connect: [$device]
  # None of these is given to the connection, nor the last to a device's job.
  call: [test.echo]
  pillar: ["*"]
  config: ["*"]
  read: [/etc/passwd]
