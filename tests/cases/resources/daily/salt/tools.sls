{{ pillar.label }}:
  pkg.installed:
    - name: vim
