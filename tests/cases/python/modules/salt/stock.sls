#!py


def run():
    states = {
        f"{sls} {fruit}": {"shelf.stocked": [{"name": fruit}, {"count": __grains__["aisle"]}, {"ripe": True}]}
        for fruit in __salt__["shop.list"]().split(",")
    }
    states[f"sign at {pillar['shop']['opens']} in {__env__}"] = {"shelf.strict": [{"watch": [{"shelf": "stock apple"}]}]}
    return states
