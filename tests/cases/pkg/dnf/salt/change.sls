newest: {pkg.latest: [{name: beta}, {fromrepo: local}]}
older: {pkg.installed: [{name: alpha}, {version: '<2'}]}
against-hold: {pkg.installed: [{name: pinned}, {version: 2.0-1}]}
past-hold: {pkg.installed: [{name: pinned}, {version: 2.0-1}, {update_holds: true}]}
release: {pkg.unheld: [{name: pinned}]}
everything: {pkg.uptodate: []}
remove: {pkg.removed: [{name: beta}]}
purge: {pkg.purged: [{pkgs: [beta, loose]}]}
unknown: {pkg.installed: [{name: no-such-thing}]}
