relative: {file.managed: [contents: x]}
/srv/t: {file.managed: [contents: x]}
/srv/none/x: {file.managed: [contents: x]}
/srv/t/b1: {file.managed: [source: salt://nothing]}
/srv/t/b2: {file.managed: [source: salt://nothing, template: jinja]}
/srv/t/b3: {file.managed: [source: [salt://nothing, /nothing]]}
/srv/t/b4: {file.managed: [source: /nothing]}
/srv/t/b5: {file.managed: [source: salt://plain, contents: x]}
/srv/t/b6: {file.managed: [contents_pillar: nothing]}
/srv/t/b7: {file.managed: [contents: '', allow_empty: false]}
/srv/t/b8: {file.managed: [contents: x, user: ghost, group: ghosts]}
/srv/t/b9: {file.managed: [source: salt://plain, template: nothing]}
/srv/t/checked: {file.managed: [contents: bad, check_cmd: grep -c good, tmp_ext: .conf]}
