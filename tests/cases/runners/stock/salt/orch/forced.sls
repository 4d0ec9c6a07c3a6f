forced:
  salt.state: [{tgt: db}, {sls: note}, {test: false}]
