import saltern
from saltern import fs


@saltern.function
def greeted(name: str) -> saltern.Outcome:
    """Keeps a greeting in the module's cache.

    Args:
        name: Whom to greet.
    """
    path = f"{fs.cache_directory()}/greeting"
    old, new = fs.read_text_if_exists(path), f"Hello, {name}"
    if old == new:
        return saltern.unchanged(f"{name} is greeted")
    return saltern.change(
        {"old": old, "new": new},
        lambda: fs.write(path, new),
        would=f"{name} would be greeted",
        did=f"Greeted {name}",
    )
