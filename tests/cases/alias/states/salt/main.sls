root: {alias.present: [target: ada@example.com]}
team: {alias.present: [target: [ada, bob]]}
postmaster: {alias.present: [target: root]}
tickets: {alias.present: [target: '"|/usr/bin/tickets --queue a:b"']}
old: alias.absent
never: alias.absent
