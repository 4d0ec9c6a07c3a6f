{% set env = {'bin_env': '/srv/env'} %}
folder: {pip.installed: [{name: beta}, {target: /srv/folder}, {{ env | json }}]}
file: {pip.installed: [{requirements: 'salt://requirements.txt'}, {user: daemon}, {{ env | json }}]}
spelling: {pip.removed: [{name: Alpha_One}, {{ env | json }}]}
