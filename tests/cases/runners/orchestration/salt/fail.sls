/case/tried-{{ grains.id }}: file.managed
fail: test.fail_without_changes
