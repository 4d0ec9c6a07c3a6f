#!py
def run():
    return {open("/case/note").read().strip(): "test.nop"}
