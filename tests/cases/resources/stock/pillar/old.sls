resources: {dummy: {resource_ids: [old-1, old-2, other]}}
