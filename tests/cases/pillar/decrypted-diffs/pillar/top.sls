base: {'*': [value, whole]}
