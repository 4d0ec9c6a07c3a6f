unknown: {alternatives.set: [{name: demo}, {path: /bin/tru}]}
no-file: {alternatives.install: [{name: other}, {link: /usr/local/bin/other}, {path: /bin/nothing}, {priority: -1}]}
demo: {alternatives.auto: []}
first: {alternatives.remove: [{name: demo}, {path: /bin/true}]}
last: {alternatives.remove: [{name: demo}, {path: /bin/false}]}
again: {alternatives.remove: [{name: demo}, {path: /bin/false}]}
