/srv/p/clean: {file.directory: [clean: true, exclude_pat: '*.keep']}
/srv/p/top: {file.directory: [mode: 700, user: root, recurse: [user]]}
/srv/p/shared: {file.directory: [user: root, recurse: [user]]}
/srv/p/pipe: file.absent
/srv/p/preserved: {file.copy: [source: /srv/p/original, preserve: true]}
/srv/p/original: {file.copy: [source: /srv/p/original, force: true]}
/srv/p/directory: {file.symlink: [target: /etc, force: true]}
