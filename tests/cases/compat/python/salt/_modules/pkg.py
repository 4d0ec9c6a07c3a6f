def extra():
    return True
