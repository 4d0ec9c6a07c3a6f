try:
    import absent_library
except ImportError:
    absent_library = None


def __virtual__():
    return (False, "it needs absent_library") if absent_library is None else True


def ping():
    return True
