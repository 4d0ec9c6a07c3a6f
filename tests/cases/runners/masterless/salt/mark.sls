/case/mark-{{ pillar.mark }}: file.managed
