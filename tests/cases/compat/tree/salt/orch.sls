{% set up = salt.saltutil.runner('manage.up') %}
deploy:
  salt.state:
    - tgt: '*'
    - sls: [web]
    - ssh: True
status.w:
  salt.function:
    - tgt: '*'
queue.insert:
  salt.runner
