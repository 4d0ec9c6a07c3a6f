def returner(ret):
    pass
