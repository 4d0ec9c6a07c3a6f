def _done(name):
    return {"name": name, "result": True, "changes": {}, "comment": ""}


def called(name, function, argument):
    __salt__[function](argument)
    return _done(name)


def written(name):
    with open(name, "w") as file:
        file.write("changed")
    return _done(name)


def mod_aggregate(low, chunks, running):
    return low
