def name():
    return "a folder"
