{{ pillar.key }}-{{ salt['pillar.get']('key') }}: test.nop
