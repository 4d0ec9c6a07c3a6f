def reached(name, total):
    comment = f"{name} is {__salt__['acme.twice'](total)} in {__grains__['rack']}"
    return {"name": name, "result": True, "changes": {}, "comment": comment}
