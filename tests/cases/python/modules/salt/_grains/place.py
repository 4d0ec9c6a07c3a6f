def aisle():
    return {"aisle": 7}


def shelf(grains):
    return {"shelf": grains["aisle"] + 1}


def failing():
    raise RuntimeError("left out")


def _private():
    return {"aisle": 0}
