import time


def beacon(config):
    time.sleep(1000)
