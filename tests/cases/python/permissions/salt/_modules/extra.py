__virtualname__ = "test"


def __virtual__():
    return __virtualname__


def echo(text):
    return f"Python says {text}"
