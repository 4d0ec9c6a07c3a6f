functions:
  test.show_notification:
    - text: {{ [
        salt.environ.get('KEPT'), salt.environ.get('NOTHING'), salt.environ.get('NOTHING', None),
        salt.environ.item(['KEPT', 'NOTHING'], 'none'), salt['environ.items']()['KEPT'],
        salt.environ.has_value('KEPT'), salt.environ.has_value('KEPT', 'new'),
        salt.environ.setval('EARLY', 'bird'), salt.environ.setenv({'OTHER': False}),
      ] | tojson | tojson }}
KEPT:
  environ.setenv:
    - value: old
several:
  environ.setenv:
    - value: {KEPT: old, ADDED: new, EMPTIED: False}
REMOVED:
  environ.setenv:
    - value: False
    - false_unsets: True
    - update_minion: True
echo $EARLY $ADDED [${EMPTIED-unset}] [${REMOVED-unset}]: cmd.run
