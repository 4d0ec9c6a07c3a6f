def site():
    return {"rack": "r7", "row": "module", "hall": "module"}
