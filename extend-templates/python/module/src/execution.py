import saltern


@saltern.function
def hello(who: str = "world") -> str:
    """Greets someone.

    Args:
        who: Whom to greet.
    """
    return f"Hello, {who}"
