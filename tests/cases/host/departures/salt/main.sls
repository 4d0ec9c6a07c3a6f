web:
  host.present: [{ip: 10.0.0.1}]
typo:
  host.present: [{ip: 10.0.0.300}]
injected:
  host.present: [{name: "a\n10.6.6.6 bank.example"}, {ip: 10.0.0.2}]
