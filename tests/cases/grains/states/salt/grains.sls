exists: {grains.exists: [name: 'map:a']}
does not exist: {grains.exists: [name: nope]}
same: {grains.present: [name: text, value: a]}
new: {grains.present: [name: app/port, value: 80, delimiter: /]}
changed: {grains.present: [name: 'map:a', value: 2]}
blanked: {grains.absent: [name: blank]}
deleted: {grains.absent: [name: gone, destructive: true]}
never there: {grains.absent: [name: nope]}
in the list: {grains.list_present: [name: list, value: a]}
added to the list: {grains.list_present: [name: list, value: [a, c]]}
new list: {grains.list_present: [name: fresh, value: x]}
not a list: {grains.list_present: [name: text, value: x]}
taken out: {grains.list_absent: [name: shrinks, value: [b, z]]}
appended: {grains.append: [name: grows, value: d]}
converted: {grains.append: [name: scalar, value: y, convert: true]}
nothing to append to: {grains.append: [name: nope, value: y]}
