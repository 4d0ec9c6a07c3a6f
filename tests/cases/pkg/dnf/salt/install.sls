several: {pkg.installed: [{pkgs: [alpha, {beta: '1.*'}, {dated: 1.0-1}]}]}
held: {pkg.installed: [{name: pinned}, {version: 1.0-1}, {hold: true}]}
file: {pkg.installed: [{sources: [{loose: 'salt://loose-1.0-1.noarch.rpm'}]}]}
