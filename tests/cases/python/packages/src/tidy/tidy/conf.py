def run():
    return open("/case/note").read()
