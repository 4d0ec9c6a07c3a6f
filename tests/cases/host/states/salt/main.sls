web:
  host.present: [{ip: 10.0.0.1}]
db:
  host.present: [{ip: 10.0.0.2}, {comment: the database}]
moved:
  host.present: [{ip: 10.0.0.4}, {clean: true}]
both:
  host.present: [{ip: [10.0.0.1, "fd00::1"]}]
old:
  host.absent: [{ip: 10.0.0.5}]
10.0.0.6:
  host.only: [{hostnames: [a, b]}]
10.0.0.7:
  host.only: [{hostnames: []}]
