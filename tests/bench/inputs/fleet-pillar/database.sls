database:
  buffers_mb: {{ grains.mem_total // 4 }}
  replica_name: {{ grains.id | upper }}
