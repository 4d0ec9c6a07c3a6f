base: {'*': [booted]}
