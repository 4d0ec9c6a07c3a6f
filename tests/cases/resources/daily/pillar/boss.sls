secret: of the manager
resources:
  dummy:
    resource_ids: [lamp-1, lamp-2, fan]
