resources: {dummy: {resource_ids: [shared, db-lamp]}}
