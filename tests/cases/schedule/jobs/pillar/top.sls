base: {'*': [jobs]}
