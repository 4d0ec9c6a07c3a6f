/srv/t/replace: {file.replace: [pattern: '^PORT (\d+)$', repl: 'listen \g<1>0', flags: [IGNORECASE, MULTILINE]]}
/srv/t/replace-added: {file.replace: [pattern: '^new .*', repl: new 1, append_if_not_found: true, backup: false]}
/srv/t/replace-top: {file.replace: [pattern: none, repl: x, prepend_if_not_found: true, not_found_content: top, backup: .old]}
/srv/t/replace-literal: {file.replace: [pattern: last, repl: 'c:\new', backslash_literal: true, show_changes: false]}
/srv/t/nothing: {file.replace: [pattern: a, repl: b, ignore_if_missing: true]}
/srv/t/line-replace: {file.line: [mode: replace, match: debug, content: debug yes]}
/srv/t/line-delete: {file.line: [mode: delete, match: ^port]}
/srv/t/line-after: {file.line: [mode: ensure, after: ^port, content: new]}
/srv/t/line-before: {file.line: [mode: insert, before: ^last, content: new]}
/srv/t/line-between: {file.line: [mode: ensure, after: settings, before: listen, content: new]}
/srv/t/append: {file.append: [text: ["port   22", "one\ntwo"]]}
/srv/t/sub/append-new: {file.append: [source: salt://piece, context: {who: source}, makedirs: true]}
/srv/t/prepend: {file.prepend: [text: [last, first]]}
/srv/t/comment: {file.comment: [regex: ^name=]}
/srv/t/uncomment: {file.uncomment: [regex: listen]}
/srv/t/block-new: {file.blockreplace: [content: inside, append_if_not_found: true]}
/srv/t/block-after: {file.blockreplace: [source: salt://piece, defaults: {who: block}, insert_after_match: ^port, backup: false]}
text: {file.accumulated: [filename: /srv/t/block, text: [more, most], require_in: [file: /srv/t/block]]}
/srv/t/block: {file.blockreplace: [marker_start: settings, marker_end: name=one, content: some]}
/srv/t/keys: {file.keyvalue: [key_values: {name: three, size: 2, new: x}, uncomment: '#', append_if_not_found: true]}
/srv/t/keys-spaced: {file.keyvalue: [key: PORT, value: '80', separator: ' ', key_ignore_case: true]}
