/srv/t/backed.old: {file.hardlink: [target: /srv/t/original, force: true]}
/srv/t/c/copy: {file.copy: [source: /srv/t/d/moved, force: true]}
/srv/t/tree-copy: {file.rename: [source: /srv/t/d/moved, force: true]}
