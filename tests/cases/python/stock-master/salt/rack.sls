#!py
def run():
    return {__grains__["rack"]: "test.nop"}
