only-named: {pkg.uptodate: [{pkgs: [alpha]}]}
opposite: {pkg.installed: [{name: alpha-}]}
range: {pkg.installed: [{name: ranged}, {version: '>=1,<2'}]}
without-epoch: {pkg.installed: [{name: dated}, {version: 1.0-1}]}
pattern: {pkg.removed: [{name: 'post*'}]}
