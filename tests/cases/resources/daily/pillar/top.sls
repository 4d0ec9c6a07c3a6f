base:
  boss: [boss]
  'T@dummy and M@boss':
    - match: compound
    - device
