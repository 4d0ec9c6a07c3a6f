config: {test.succeed_with_changes: []}
web: {service.running: [{enable: true}, {watch: [config]}]}
