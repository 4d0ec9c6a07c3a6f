greeting:
  test.succeed_with_changes:
    - name: {{ pillar.get('who', 'nobody') }} {{ pillar.get('where') }} {{ opts.test is sameas true }}
    - require: [first]
first: test.nop
apart: test.nop
