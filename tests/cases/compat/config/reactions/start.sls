sync:
  local.saltutil.sync_all:
    - tgt: {{ data.id }}
notify:
  local.slack.post_message:
    - tgt: {{ data.id }}
note:
  runner.queue.insert:
    - args: [{items: a}]
write:
  wheel.file_roots.write:
    - args: [{path: a}]
