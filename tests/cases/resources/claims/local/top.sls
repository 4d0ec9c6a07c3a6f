base: {'*': [own]}
