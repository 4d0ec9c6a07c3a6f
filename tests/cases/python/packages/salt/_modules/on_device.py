def who():
    return [__grains__["id"], __pillar__["proxy"], "cmd.run" in __salt__]


def read():
    return open("/case/note").read()
