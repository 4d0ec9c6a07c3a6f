base: {'*': [gauges]}
