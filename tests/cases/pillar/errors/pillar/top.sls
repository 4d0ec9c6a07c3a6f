base: {'*': [good, absent, broken, scalar, includes]}
