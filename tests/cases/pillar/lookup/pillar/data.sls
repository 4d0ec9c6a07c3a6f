secret: hunter2
empty: ''
nothing: null
app:
  port: 80
  hosts: [a, {b: {c: d}}]
  404: page
  flag: true
