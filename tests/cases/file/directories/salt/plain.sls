/srv/t/new: {file.directory: [mode: 750, user: nobody]}
/srv/t/a/b/: {file.directory: [dir_mode: 711, group: daemon, makedirs: true, dirmode: junk]}
/srv/t/owned: {file.directory: [user: daemon, dir_mode: 750, file_mode: 640, recurse: [user, mode]]}
/srv/t/shallow: {file.directory: [mode: 700, recurse: [mode, ignore_files], max_depth: 1, children_only: true]}
/srv/t/was-file: {file.directory: [force: true, recurse: false]}
/srv/t/backed: {file.directory: [backupname: /srv/t/backed.old]}
/srv/t/link: file.directory
/srv/t/clean/kept: {file.managed: [contents: kept]}
/srv/t/clean: {file.directory: [clean: true, exclude_pat: '*.keep', require: [file: /srv/t/clean/kept]]}
/srv/t/gone: {file.absent: [force: junk]}
/srv/t/gone-link: file.absent
/srv/t/never: file.absent
