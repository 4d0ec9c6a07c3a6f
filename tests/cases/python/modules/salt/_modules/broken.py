import absent_library


def ping():
    return True
