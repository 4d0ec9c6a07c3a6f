resources: {dummy: {resource_ids: [new-1, new-2]}}
colour: green
