newest: {pkg.latest: [{pkgs: [alpha, beta]}]}
older: {pkg.installed: [{name: alpha}, {version: 1.0-1}]}
at-least: {pkg.installed: [{name: delta}, {version: 0.5}, {allow_updates: true}]}
by-word: {pkg.installed: [{name: gamma}, {version: latest}]}
past-hold: {pkg.installed: [{name: pinned}, {version: 2.0-1}]}
once-more: {pkg.installed: [{name: fussy}, {reinstall: true}]}
hold: {pkg.held: [{name: delta}]}
release: {pkg.unheld: [{name: pinned}]}
everything: {pkg.uptodate: []}
unknown: {pkg.installed: [{name: no-such-thing}]}
unknown-latest: {pkg.latest: [{name: no-such-thing}]}
too-new: {pkg.installed: [{name: alpha}, {version: '>=9'}]}
