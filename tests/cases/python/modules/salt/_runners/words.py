def twice(word):
    return word * 2


def listed(*words):
    return list(words)
