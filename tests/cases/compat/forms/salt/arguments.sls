/case/inline:
  file.managed:
    - contents: text
    - template: mako
/case/data:
  file.serialize:
    - dataset: {a: {b: c}}
    - serializer: configparser
/case/fine:
  file.serialize:
    - dataset: {a: b}
    - formatter: JSON
several:
  file.managed:
    - template: jinja
    - names:
      - /case/one:
        - source: salt://named.conf
      - /case/two:
        - attrs: i
/case/appended:
  file.append:
    - source: salt://appended.conf
/case/verbatim:
  file.append:
    - source: salt://verbatim.conf
    - template: False
