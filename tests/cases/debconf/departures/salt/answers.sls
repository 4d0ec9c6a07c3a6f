secret: {debconf.set: [{name: demo}, {data: {demo/secret: {type: password, value: hunter2}}}]}
quoted: {debconf.set: [{name: demo}, {data: {demo/on: {type: boolean, value: 'false'}}}]}
typo: {debconf.set: [{name: demo}, {data: {demo/typo: {type: strnig, value: a}}}]}
lines: {debconf.set: [{name: demo}, {data: {demo/lines: {type: string, value: "a\ndemo demo/more string b"}}}]}
template: {debconf.set_file: [{source: 'salt://template'}, {template: jinja}, {defaults: {word: made by}}]}
