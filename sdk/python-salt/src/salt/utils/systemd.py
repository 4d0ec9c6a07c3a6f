from python_salt import stores


def booted(context: object = None) -> bool:
    """Asks the grains, which needs no grant to read `/run`."""
    return bool(stores.grains.get("init") == "systemd")
