again: {pip.installed: [{name: alpha-one ~= 1.0}, {bin_env: /srv/env/bin/python}]}
file: {pip.installed: [{requirements: 'salt://requirements.txt'}, {bin_env: /srv/env}]}
unknown: {pip.installed: [{name: nothing}, {bin_env: /srv/env}]}
typo: {pip.installed: [{name: beta=1}, {bin_env: /srv/env}]}
beta: {pip.removed: [{bin_env: /srv/env}]}
all: {pip.uptodate: [{bin_env: /srv/env}]}
