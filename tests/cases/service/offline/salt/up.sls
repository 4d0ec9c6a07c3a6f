web: {service.running: [{enable: true}]}
unit-only: {service.running: [{enable: true}]}
missing: {service.running: []}
other: {service.masked: []}
