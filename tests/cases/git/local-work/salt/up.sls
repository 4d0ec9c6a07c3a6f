untracked:
  git.latest: [name: /tmp/origin, target: /srv/untracked, rev: {{ pillar.get('rev', 'v1') }}]
tagged:
  git.latest: [name: /tmp/origin, target: /srv/tagged]
detached:
  git.detached: [name: /tmp/origin, target: /srv/detached, rev: v1]
annotated:
  git.detached: [name: /tmp/origin, target: /srv/annotated, rev: v1]
bare:
  git.latest: [name: /tmp/origin, target: /srv/bare, bare: true]
