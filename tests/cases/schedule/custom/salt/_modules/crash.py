def beacon(config):
    raise ValueError("broken")
