def mod_init(low):
    __context__["shelf.first"] = low["name"]
    return True


def stocked(name, count=1, **kwargs):
    ret = {"name": name, "result": True, "changes": {}, "comment": []}
    path = f"/case/shelf-{name}"
    ret["comment"] += [f"{__low__['__id__']} of {__low__['__sls__']} in {__env__}", f"after {__context__['shelf.first']}, with {kwargs}"]
    inner = __states__["file.managed"](path, contents=str(count))
    if inner["changes"]:
        ret.update(result=None if __opts__["test"] else True, changes={"count": count})
    return ret


def mod_watch(name, sfun=None, **kwargs):
    return {"name": name, "result": True, "changes": {"watched": sfun}, "comment": "restocked"}


def strict(name):
    return {"name": name, "result": 1, "changes": {}, "comment": __salt__["shop.list"]()}


def malformed(name):
    return {"name": name, "result": True, "changes": [], "comment": ""}


def raising(name):
    raise ValueError("no shelf")
