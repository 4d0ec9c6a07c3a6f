resources: {dummy: {resource_ids: [own]}}
