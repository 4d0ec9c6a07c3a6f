import salt.client


def racks():
    print("Asking", "everyone")
    __jid_event__.fire_event({"message": "half way"}, "progress")
    return salt.client.LocalClient().cmd("*", "grains.get", ["rack"], timeout=60)
