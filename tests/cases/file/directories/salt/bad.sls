/srv/t/backed.old: file.directory
/srv/none/x: file.directory
/srv/t/new: {file.directory: [user: ghost]}
/srv/t/link: {file.directory: [allow_symlink: false]}
/srv/r/b1: {file.recurse: [source: salt://nothing]}
/srv/r/b2: {file.recurse: [source: /etc]}
/srv/r/b3: {file.recurse: [source: salt://tree, mode: 644]}
/: file.absent
/srv/t/nothing: file.exists
/srv/t: file.missing
