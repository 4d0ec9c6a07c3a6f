import saltern


@saltern.function
def hello(who: str = "world") -> str:
    """Greets someone.

    Args:
        who: Whom to greet.
    """
    return f"Hello, {who}"


@saltern.function
def count(tgt: str = "*") -> int:
    """Counts the accepted minions.

    Args:
        tgt: A glob for their ids.
    """
    return len(saltern.job.call("master.targets", tgt))
