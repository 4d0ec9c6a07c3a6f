def beacon(config):
    return []
