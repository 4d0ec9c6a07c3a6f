/srv/big:
  file.managed:
    - source: salt://big.bin
