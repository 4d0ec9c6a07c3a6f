resources: {dummy: {resource_ids: [db-next]}}
