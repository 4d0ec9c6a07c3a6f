base:
  {{ grains.id }}: [included]
