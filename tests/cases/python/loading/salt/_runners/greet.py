def hello(who="fleet"):
    return f"Hello, {who}"
