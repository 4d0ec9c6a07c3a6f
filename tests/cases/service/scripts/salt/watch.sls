change: {test.succeed_with_changes: []}
web: {service.running: [{watch: [change]}]}
db: {service.running: [{reload: true}, {watch: [change]}]}
forced: {service.running: [{name: db}, {reload: true}, {force: true}, {watch: [change]}]}
cache: {service.dead: [{watch: [change]}]}
