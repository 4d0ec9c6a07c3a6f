/srv/t/source: {file.managed: [source: salt://plain]}
/srv/t/list:
  file.managed: [source: [salt://nothing, /nothing, salt://plain], user: nobody, group: daemon]
/srv/t/local: {file.managed: [source: /case/salt/plain]}
/srv/t/file-url: {file.managed: [source: 'file:///case/salt/plain']}
/srv/t/empty: file.managed
/srv/t/lines: {file.managed: [contents: [one, 2, "three\r\n"]]}
/srv/t/bare: {file.managed: [contents: "bare\n\n", contents_newline: false]}
/srv/t/blank: {file.managed: [contents: '']}
/srv/t/number: {file.managed: [contents: 0]}
/srv/t/pillar: {file.managed: [contents_pillar: ['key:a', 'key:b']]}
/srv/t/grain: {file.managed: [contents_grains: id]}
/srv/t/inline: {file.managed: [contents: {{ '"{{ a }} {{ saltenv }}"' }}, template: jinja, context: {a: 1}]}
/srv/t/latin: {file.managed: [contents: "caf\u00e9 \u20ac", encoding: latin-1, encoding_errors: replace]}
/srv/t/wide: {file.managed: [contents: hi, encoding: utf-16]}
/srv/t/not-created: {file.managed: [contents: x, create: false]}
/srv/t/shown: {file.managed: [contents: x, new_file_diff: true]}
/srv/t/image: {file.managed: [source: salt://image, template: jinja]}
/srv/t/checked: {file.managed: [contents: good, check_cmd: grep -q good, tmp_ext: .conf]}
first: {file.accumulated: [name: hosts, filename: /srv/t/collected, text: [a, b], require_in: [file: /srv/t/collected]]}
second: {file.accumulated: [name: hosts, filename: /srv/t/collected, text: c, require_in: [file: /srv/t/collected]]}
/srv/t/collected: {file.managed: [source: salt://collected.jinja, template: jinja]}
/srv/t/yaml: {file.serialize: [dataset: {b: [1, {c: null}], a: "\u00e9"}]}
/srv/t/json: {file.serialize: [dataset: {b: [1, {c: null}], a: "\u00e9"}, serializer: json, serializer_opts: [indent: 1]]}
