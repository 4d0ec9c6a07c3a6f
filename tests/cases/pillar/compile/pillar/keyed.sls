include:
  - user:
      key: people:ada
      defaults: {shell: zsh}
earlier: {{ salt['pillar.get']('glob:both', 'unseen') }}
