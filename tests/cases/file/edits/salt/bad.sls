/srv/t/nothing: {file.replace: [pattern: a, repl: b]}
/srv/t/replace: {file.replace: [pattern: '(', repl: b]}
/srv/t/binary: {file.replace: [pattern: a, repl: b]}
/srv/t/line-after: {file.line: [mode: ensure, after: name, content: x]}
/srv/t/line-before: {file.line: [content: x]}
/srv/t/comment: {file.comment: [regex: ^absent]}
/srv/t/uncomment: {file.uncomment: [regex: absent]}
/srv/t/append: {file.blockreplace: [content: x]}
/srv/t/prepend: {file.blockreplace: [content: x, marker_start: port]}
/srv/none/x: {file.append: [text: x]}
/srv/t/no-keys: {file.keyvalue: [key: a, value: b]}
