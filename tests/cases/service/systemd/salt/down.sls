web-alias: {service.enabled: []}
web: {service.dead: [{enable: false}]}
db: {service.masked: []}
briefly: {service.masked: [{name: web}, {runtime: true}]}
no-longer: {service.unmasked: [{name: web}, {runtime: true}]}
broken: {service.running: []}
missing: {service.running: []}
gone: {service.dead: []}
