def __virtual__():
    return "prices"


def of(fruit):
    return len(fruit) * __pillar__["shop"]["opens"]
