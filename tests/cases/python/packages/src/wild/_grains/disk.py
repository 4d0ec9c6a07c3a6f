def site():
    return {"rack": "r7"}
