def read(path):
    with open(path) as file:
        return file.read().strip()


def call(function, *arguments):
    return __salt__[function](*arguments)
