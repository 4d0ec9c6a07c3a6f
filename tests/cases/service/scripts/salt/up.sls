web: {service.running: [{enable: true}]}
db: {service.running: [{init_delay: 0.1}]}
cache: {service.enabled: []}
