port: 8080
resources: {dummy: {resource_ids: [lamp]}}
