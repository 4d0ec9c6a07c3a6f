/srv/t/attrs: {file.managed: [contents: x, attrs: i]}
/srv/t/signed: {file.managed: [source: /etc/passwd, signature: /nothing]}
/srv/t/ftp: {file.managed: [source: 'ftp://127.0.0.1/x', skip_verify: true]}
/srv/t/password: {file.managed: [source: 'http://ada:hunter2@127.0.0.1:8000/nothing?key=hunter2', skip_verify: true]}
/srv/t/mode: {file.managed: [contents: x, mode: 999]}
/srv/t/planted: {file.managed: [contents: x]}
/srv/t/keys: {file.keyvalue: [key: a, value: "1\nroot=yes", create_if_missing: true]}
/srv/t/block: {file.blockreplace: [marker_start: start, marker_end: end, content: x]}
/srv/t: {file.rename: [source: /srv/t/block, force: true]}
/srv/t/victim: {file.symlink: [target: victim, force: true]}
