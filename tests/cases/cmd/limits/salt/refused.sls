in a chroot:
  cmd.run:
    - name: id
    - root: /srv
in a terminal:
  cmd.run:
    - name: id
    - use_vt: True
with a bad environment:
  cmd.run:
    - name: id
    - env: A=1
with a bad shell:
  cmd.run:
    - name: id
    - shell: /bin/nothing
with an open quote:
  module.run:
    - cmd.run: [echo "a]
with no program:
  module.run:
    - cmd.run: [nothing-at-all]
