# `connect` opens a device by its id, and `operate` runs an operation on the one opened last.
# `test.ping` and `grains.items` reach the driver's ping and grains.
- connect: desk
  settings: {level: 20}

- operate: test.ping
  returns: true

- operate: grains.items
  returns: {model: lamp, serial: desk}

- operate: {{name}}.level
  returns: 20

- operate: {{name}}.dim 70
  returns: {old: 20, new: 70}

- operate: {{name}}.dim level=101
  fails: the level must be from 0 to 100

# A dry run refuses every operation that is not a query.
- operate: {{name}}.dim 5
  dry_run: true
  fails: dry run

- operate: {{name}}.level
  dry_run: true
  returns: 70

# Each connection has a new instance of the driver.
- connect: hall

- operate: {{name}}.level
  returns: 0
