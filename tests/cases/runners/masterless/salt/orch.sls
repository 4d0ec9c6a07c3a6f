here:
  salt.state: [{tgt: 'min*'}, {sls: mark}, {pillar: {mark: here}}]
elsewhere:
  salt.state: [{tgt: db1}, {sls: mark}, {pillar: {mark: db}}]
