/srv/t/new: {file.managed: [contents: x, mode: 640]}
/srv/t/pillar: file.touch
/srv/t/show_diff: {file.symlink: [target: /etc, backupname: old]}
/srv/t/created: {file.line: [mode: insert, location: start, content: x, create: true]}
/srv/t/merged: {file.hardlink: [target: /srv/t/pillar, force: true]}
