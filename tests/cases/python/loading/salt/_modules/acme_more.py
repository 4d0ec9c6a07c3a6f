def __virtual__():
    return "acme"


def shout(text):
    return __utils__["loud.upper"](text)
