/srv/r/all: {file.recurse: [source: [salt://nothing, salt://tree/], template: jinja, file_mode: keep]}
/srv/r/some: {file.recurse: [source: salt://tree, maxdepth: 0, exclude_pat: 'E@^run', user: nobody]}
/srv/r/links: {file.recurse: [source: salt://tree, keep_symlinks: true, include_empty: true, dir_mode: 750]}
/srv/r/merged: {file.recurse: [source: [salt://overlay, salt://tree], merge: true, include_pat: [top, '*/inner']]}
/srv/r/clean/own: {file.managed: [contents: own]}
/srv/r/clean: {file.recurse: [source: salt://overlay, clean: true, require: [file: /srv/r/clean/own]]}
