discard-edits:
  git.latest: [name: 'file:///tmp/origin', target: /srv/head, force_reset: true]
go-back:
  git.latest: [name: 'file:///tmp/origin', target: /srv/forced, remote: upstream, rev: v1, force_reset: true]
change-branch:
  git.latest: [name: 'file:///tmp/origin', target: /srv/tag, rev: next, branch: next]
has-own-commit:
  git.latest: [name: 'file:///tmp/origin', target: /srv/branch, rev: next, branch: work]
has-edits:
  git.latest: [name: /tmp/origin, target: /srv/cloned, rev: next]
no-such-rev:
  git.latest: [name: /tmp/origin, target: /srv/no, rev: nothing]
no-such-remote:
  git.latest: [name: /tmp/nothing, target: /srv/no]
not-empty:
  git.latest: [name: /tmp/origin, target: /srv/full]
/srv/full:
  git.present
a.list:
  git.config_set: [multivar: [x, z], repo: /srv/bare]
not-all:
  git.config_unset: [name: a.list, repo: /srv/bare]
core.filemode:
  git.config_unset: [repo: /srv/bare, value_regex: nothing]
