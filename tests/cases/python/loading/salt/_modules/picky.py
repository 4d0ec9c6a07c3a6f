def __virtual__():
    return False, "there is no printer"


def run():
    return True
