other-version: {pkg.removed: [{name: alpha}, {version: 1.0-1}]}
remove: {pkg.removed: [{pkgs: [beta, no-such-thing]}]}
purge: {pkg.purged: [{pkgs: [beta, gamma]}]}
