"""The conformance module's execution functions."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import saltern
from saltern import fs, function, http, net, process

KINDS = {type(None): "null", str: "text", dict: "map"}


@function
def echo(value: Any) -> Any:
    return value


@function
def lookup(key: str) -> Any:
    return saltern.job.pillar(key)


@function
def kinds(key: str) -> list[str]:
    return [KINDS.get(type(item), type(item).__name__) for item in lookup(key)]


@function
def keys(value: dict[Any, Any]) -> list[Any]:
    return list(value)


@function
def large(size: int) -> tuple[int, str]:
    answer = saltern.job.call("conformance.echo", "x" * size)
    return len(answer), saltern.system.digest("sha256", answer)


@function
def greet(who: str, times: int = 1, loud: bool = False) -> str:
    """Greets someone.

    Args:
        who: Whom to greet.
        times: How often.
        loud: Whether to
            shout.
    """
    return f"Hello, {who}{'!' if loud else '.'}" * times


@function
def gather(*rest: Any, **extra: Any) -> list[Any]:
    return [rest, extra]


@function
def fail(message: str) -> None:
    raise saltern.Error(message)


@function
def crash() -> None:
    raise RuntimeError("on purpose")


@function
def exit_with(retcode: int) -> saltern.Reply:
    return saltern.Reply("leaving", retcode)


@function
def errors() -> list[str | None]:
    def caught(action: Callable[[], object]) -> str | None:
        try:
            action()
        except saltern.Denied:
            return "denied"
        except saltern.NotFound:
            return "not-found"
        except saltern.AlreadyExists:
            return "already-exists"
        return None

    return [
        caught(lambda: lookup("secret")),
        caught(lambda: fs.read_bytes(f"{fs.cache_directory()}/missing")),
        caught(lambda: fs.create_directory(fs.cache_directory())),
    ]


@function("job")
def job_calls() -> dict[str, Any]:
    from saltern import job

    saltern.log.info("the conformance module runs")
    job.send_event("conformance/ran", {})
    reply = job.call_for_reply("conformance.exit_with", retcode=3)
    return {
        "dry_run": job.is_dry_run(),
        "grain": job.grain("conformance:colour"),
        "no_grain": job.grain("conformance:missing"),
        "config": job.config("id"),
        "call": [reply.value, reply.retcode],
        "apply": job.apply("test.succeed_without_changes", name="x").comment,
        "has_function": [job.has_function("test.ping"), job.has_function("test.missing")],
    }


@function
def files() -> dict[str, Any]:
    work = PurePosixPath(fs.cache_directory(), "work")
    a, b, c, link = (work / name for name in ("a", "b", "c", "link"))
    fs.create_directory(work)
    fs.write(a, "one")
    fs.write_in_place(a, "two", append=True)
    with fs.open(a) as source, fs.Replacement(b) as copy:
        start = source.read(3).decode()
        copy.copy_from(source)
    fs.rename(b, c)
    fs.set_attributes(a, mode=0o600)
    fs.set_times(a, 1000, 2000)
    fs.create_hard_link(work / "hard", a)
    fs.create_symlink(link, a)
    stat = fs.stat(a)
    assert stat
    found = {
        "read": fs.read_text(a),
        "copy": [start, fs.open(c).digest("sha256")],
        "stat": [stat.size, stat.mode, int(stat.modified), stat.links],
        "missing": fs.stat(b) is None,
        "link": fs.read_link(link) == str(a),
        "real_path": fs.real_path(link) == fs.real_path(a),
        "names": [entry.name for entry in fs.list_directory(work)],
        "has_space": fs.file_system_usage(work).total_bytes > 0,
    }
    fs.remove(c)
    fs.remove_tree(work)
    return found | {"removed": not fs.exists(work)}


@function("sources")
def source_calls() -> dict[str, Any]:
    from saltern import sources

    own = "salt://_modules/conformance.wasm"
    return {
        "exists": [sources.stat(url) is not None for url in (own, "salt://missing")],
        "start": sources.open(own).read(4),
        "names": [entry.name for entry in sources.list_tree("salt://_modules")],
        "rendered": sources.render_text("sum: {{ a + 1 }}", "jinja|yaml", {"a": 2}),
    }


@function
def processes() -> dict[str, Any]:
    cat = process.run(["cat"], input="fed")
    given = process.check_output(["printenv", "CONFORMANCE"], variables={"CONFORMANCE": "given"})
    process.set_variable("CONFORMANCE", "set")
    return {
        "cat": [cat.status, cat.stdout.decode()],
        "printenv": given,
        "variable": process.variables()["CONFORMANCE"],
        "started": process.start(["true"]) > 0,
        "which": [process.which(name) is not None for name in ("cat", "no-such-program")],
    }


@function("accounts")
def account_calls() -> dict[str, Any]:
    from saltern import accounts

    user, group, cache = accounts.user("root"), accounts.group(0), fs.stat(fs.cache_directory())
    assert user and group and cache
    return {
        "uid": user.uid,
        "group": group.name,
        "in_group": 0 in accounts.groups_of("root"),
        "nobody": accounts.user("no-such-user") is None,
        "own": accounts.own_ids()[0] == cache.uid,
    }


@function("system")
def system_calls() -> dict[str, Any]:
    from saltern import system

    before = system.now()
    system.sleep(0.01)
    return {
        "now": system.now() > before,
        "time": system.format_time(86400, "%Y-%m-%d", utc=True),
        "random": len(system.random_bytes(16)),
        "digest": system.digest("md5", "abc"),
    }


@function("regex")
def regex_calls() -> dict[str, Any]:
    from saltern import regex

    matches = regex.find(r"(a)(x)?\d", "é a1")
    return {
        "found": [[span and [span.start, span.end] for span in spans] for spans in matches],
        "replaced": regex.replace(r"a(\d)", "a1 a2", r"b\1", limit=1),
        "escaped": regex.escape("a.b"),
    }


@function
def network(port: int) -> dict[str, Any]:
    response = http.request("GET", f"http://127.0.0.1:{port}/hello.txt")
    with net.Connection("127.0.0.1", port) as connection:
        connection.send("GET /hello.txt HTTP/1.0\r\n\r\n")
        start = connection.receive(4)
    return {
        "status": response.status,
        "length": response.header("Content-Length"),
        "body": response.text(),
        "socket": start.decode(),
        "resolved": net.resolve("127.0.0.1"),
        "loopback": any(one.address == "127.0.0.1" for one in net.local_addresses()),
    }


@function
def watches() -> list[Any]:
    watched, kinds = f"{fs.cache_directory()}/watched", saltern.watch.ChangeKind
    fs.create_directory(watched)
    with saltern.watch.Watcher() as watcher:
        watcher.add(watched, kinds.CREATED, kinds.DELETED, kinds.DELETED_ITSELF)
        fs.create_directory(f"{watched}/a")
        fs.remove_tree(watched)
        return [
            [one.kind.name.lower().replace("_", "-"), one.path.split("/")[-1], one.is_directory]
            for one in watcher.take(30)
        ]


@function
def datagrams(port: int) -> list[str]:
    with net.Connection("127.0.0.1", port, protocol="udp") as connection:
        connection.send("one")
        connection.send("two")
        return [connection.receive().decode(), connection.receive().decode()]


@function
def fetch(url: str, anyone: bool = False) -> str:
    return http.request("GET", url, certificates=lookup("conformance"), verify=not anyone).text()
