/srv/t/original: {file.symlink: [target: /etc]}
/srv/none/link: {file.symlink: [target: /etc]}
/srv/t/b1: {file.symlink: [target: /etc, user: ghost]}
/srv/t/b2: {file.hardlink: [target: /nothing]}
/srv/t/b3: {file.copy: [source: /nothing]}
/srv/none/copy: {file.copy: [source: /srv/t/original]}
/srv/none/touched: file.touch
