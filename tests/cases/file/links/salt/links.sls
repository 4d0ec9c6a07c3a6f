/srv/t/new: {file.symlink: [target: original]}
/srv/t/a/b/deep: {file.symlink: [target: /nothing, makedirs: true, user: nobody, mode: 750]}
/srv/t/wrong: {file.symlink: [target: original]}
/srv/t/foreign: {file.symlink: [target: original, user: daemon]}
/srv/t/forced: {file.symlink: [target: original, force: true]}
/srv/t/backed: {file.symlink: [target: original, backupname: backed.old, force: true]}
/srv/t/hard: {file.hardlink: [target: /srv/t/original]}
/srv/t/c/copy: {file.copy: [source: /srv/t/original, makedirs: true, mode: 600, user: nobody]}
/srv/t/tree-copy: {file.copy: [source: /srv/t/tree]}
/srv/t/tree: {file.copy: [source: /srv/t/original, subdir: true]}
/srv/t/d/moved: {file.rename: [source: /srv/t/old, makedirs: true]}
/srv/t/from-afar: {file.rename: [source: /run/afar]}
