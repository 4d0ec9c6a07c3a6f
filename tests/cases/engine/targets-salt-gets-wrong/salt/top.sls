base:
  '*': [all, {subfilter: {'G@role:web': [web], 'G@role:db': [db]}}]
