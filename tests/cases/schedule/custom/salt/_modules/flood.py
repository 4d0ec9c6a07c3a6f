def beacon(config):
    return [{"n": n} for n in range(3000)]
