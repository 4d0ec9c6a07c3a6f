dev: {'*': [data]}
