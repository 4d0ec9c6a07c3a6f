"""The conformance module's states."""

import saltern
from saltern import fs


@saltern.function
def kept(name: str) -> saltern.Outcome:
    path = f"{fs.cache_directory()}/kept"
    old = fs.read_text_if_exists(path)
    if old == name:
        return saltern.unchanged(f"{name} is kept")
    return saltern.change(
        {"old": old, "new": name},
        lambda: fs.write(path, name),
        would=f"{name} would be kept",
        did=f"Kept {name}",
    )


@saltern.function
def broken(name: str) -> saltern.Outcome:
    return saltern.failed(f"{name} is broken")
