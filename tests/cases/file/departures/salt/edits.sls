/srv/e/crlf: {file.replace: [pattern: ^a.*, repl: b, backup: false]}
/srv/e/latin: {file.append: [text: b]}
/srv/e/end: {file.line: [mode: insert, location: end, content: b]}
/srv/e/indented: {file.line: [mode: ensure, after: a, content: b]}
/srv/e/exact: {file.append: [text: 'b[1]', ignore_whitespace: false]}
/srv/e/open: {file.keyvalue: [key: b, value: '2', append_if_not_found: true]}
/srv/e/spaced: {file.keyvalue: [key: a, value: '2', append_if_not_found: true]}
/srv/e/paired: {file.managed: [source: ['/case/pillar/data.sls': {{ 'password: hunter2\n' | md5 }}]]}
/srv/e/page: {file.managed: [contents: "a\fb"]}
/srv/e/unverified: {file.append: [source: 'http://127.0.0.1:8000/data.sls', source_hash: {{ 'a' * 64 }}]}
