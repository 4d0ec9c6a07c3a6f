/case/mark-{{ grains.id }}: file.managed
