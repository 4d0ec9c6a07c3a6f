include:
  - user: {key: ada, defaults: {shell: zsh}}
  - user: {key: bob, defaults: {shell: dash}}
  - .local
