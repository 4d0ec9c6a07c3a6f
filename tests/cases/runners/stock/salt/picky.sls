picky:
  test.{{ 'fail' if grains.id == 'db' else 'succeed' }}_without_changes
