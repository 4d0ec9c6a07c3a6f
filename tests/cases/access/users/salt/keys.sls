key.delete:
  salt.wheel:
    - match: new*

key.gen_accept:
  salt.wheel:
    - id_: made-{{ salt.saltutil.wheel('minions.connected')['return'] | join('-') }}
