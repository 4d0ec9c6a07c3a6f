count = 0


def beacon(config):
    global count
    count += 1
    return [{"tag": "tick", "count": count, "config": config}]
