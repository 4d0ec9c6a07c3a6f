format: 1
name: ec2
summary: A salt-cloud driver for Amazon EC2.
permissions:
  connect: [$device]
