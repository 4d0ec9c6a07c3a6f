def read(path):
    with open(path) as file:
        return file.read().strip()


def call(function, *arguments):
    return __salt__[function](*arguments)


def helpers():
    return [name in __utils__ for name in ("packaged.found", "own.found")]
