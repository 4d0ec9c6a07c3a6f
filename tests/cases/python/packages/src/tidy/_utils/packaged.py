def found():
    return True
