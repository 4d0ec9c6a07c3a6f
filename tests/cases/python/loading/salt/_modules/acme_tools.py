__virtualname__ = "acme"


def __virtual__():
    return __virtualname__ if __grains__["id"] == "minion" else False


def add(a, b=2):
    """Adds two numbers."""
    return a + b


def twice(a):
    return __salt__["acme.add"](a, a)
