plain: {pkg.installed: [{name: alpha}]}
again: {pkg.installed: [{name: alpha}, {junk: ignored}]}
several:
  pkg.installed:
    - pkgs: [alpha, {beta: 1.0-1}, {gamma: '1.*'}, {delta: '<2'}]
bare: {pkg.installed: [{name: fussy}, {install_recommends: false}]}
held: {pkg.installed: [{name: pinned}, {version: 1.0-1}, {hold: true}]}
file: {pkg.installed: [{sources: [{loose: 'salt://loose_1.0-1.deb'}]}]}
nothing: {pkg.installed: [{pkgs: []}]}
