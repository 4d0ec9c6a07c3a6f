{{ grains.id }} of {{ pillar.owner }}: test.succeed_without_changes
