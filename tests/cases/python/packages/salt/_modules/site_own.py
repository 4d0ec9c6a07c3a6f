def helpers():
    return [name in __utils__ for name in ("packaged.found", "own.found")]
