# The slow state holds an instance of the file module while the states after it run.
first: {file.accumulated: [name: hosts, filename: /tmp/list, text: a, require_in: [file: /tmp/list]]}
slow: {file.managed: [name: /tmp/slow, contents: x, check_cmd: sh -c "sleep 1", parallel: true]}
pause: {cmd.run: [name: sleep 0.3]}
second: {file.accumulated: [name: hosts, filename: /tmp/list, text: b, require_in: [file: /tmp/list], parallel: true]}
third: {file.accumulated: [filename: /tmp/block, text: c, require_in: [file: /tmp/block], parallel: true]}
/tmp/list: {file.managed: [source: salt://list.jinja, template: jinja, parallel: true]}
/tmp/block: {file.blockreplace: [append_if_not_found: true, marker_start: '# from', marker_end: '# to', require: [slow]]}
