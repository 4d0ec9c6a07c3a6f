things: {dummy: {resource_ids: [db-thing]}}
