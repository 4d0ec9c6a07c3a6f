#!py
def run():
    return {"ports": [80 + n for n in range(2)], "rack": __grains__.get("rack")}
