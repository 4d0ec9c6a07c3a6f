base: {'*': [shop]}
