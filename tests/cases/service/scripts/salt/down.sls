web: {service.dead: [{enable: false}]}
cache: {service.disabled: []}
gone: {service.dead: []}
missing: {service.running: []}
broken: {service.running: []}
typo: {service.running: [{name: web}, {enabled: true}]}
