base:
  front:
    - match: nodegroup
    - app
