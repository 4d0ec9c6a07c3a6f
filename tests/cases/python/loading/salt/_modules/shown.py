__virtual_aliases__ = ("displayed",)
__func_alias__ = {"list_": "list"}
__outputter__ = {"list_": "yaml"}


def __virtual__():
    return True


def list_():
    return {"ports": [80]}
