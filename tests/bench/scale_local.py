"""`salt-call --local` on very large inputs: time and peak memory at a tenth and at full size."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice
from pathlib import Path
from typing import Any

from .minion import ENVIRONMENT, Minion, WrongAnswer, new_minions
from .rows import compare, growth
from .suite import Run
from .workloads import expect

MB = 10**6
OK = "test.succeed_without_changes"
CHANGED = "test.succeed_with_changes"


@dataclass(frozen=True)
class Step:
    name: str
    arguments: Sequence[str]
    check: Callable[[Any], None]
    """Gets the answer: parsed if it is JSON, and otherwise as bytes."""
    out: str = "json"
    status: int = 0
    memory_growth: float = 12


Workload = Callable[[Minion, int], Iterator[Step]]
"""Writes an input of that size. It is resumed after each step, and may then look at the disk."""


def state(name: object, function: str, **arguments: Any) -> str:
    lines = (f"    - {key}: {json.dumps(value)}\n" for key, value in arguments.items())
    return f"{name}:\n  {function}{':' if arguments else ''}\n{''.join(lines)}"


def write(path: Path, *texts: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(texts))


def counts(total: int, changed: int = 0) -> Callable[[Any], None]:
    def check(results: dict[str, Any]) -> None:
        expect("failed", [tag for tag, it in results.items() if it["result"] is False], [])
        expect("states", len(results), total)
        expect("changed", sum(bool(it["changes"]) for it in results.values()), changed)

    return check


def apply(name: str, sls: str, check: Callable[[Any], None], *more: str, **options: Any) -> Step:
    return Step(name, ["state.apply", sls, *more], check, **options)


def plain_states(minion: Minion, count: int) -> Iterator[Step]:
    loop = state("s{{ i }}", OK, comment="number {{ i }}")
    write(minion.states / "one.sls", f"{{% for i in range({count}) %}}\n{loop}{{% endfor %}}\n")
    yield apply("one SLS", "one", counts(count))
    summary = f"Succeeded: {count}\n".encode()
    yield apply(
        "highstate", "one", lambda text: expect("sum", summary in text, True), out="highstate"
    )

    files = count // 10
    for file in range(files):
        earlier = {"require": [{"sls": f"many.f{file - 1}"}]} if file else {}
        states = (state(f"s{file}-{i}", OK, **earlier) for i in range(10))
        write(minion.states / f"many/f{file}.sls", *states)
    write(minion.states / "many/init.sls", "include:\n  - many.f*\n")
    yield apply("ten an SLS", "many", counts(10 * files))
    late = (state(f"late{i}", OK, require=[{"sls": "many"}]) for i in range(files))
    write(minion.states / "late.sls", "include:\n  - many\n", *late)
    yield apply("require them all", "late", counts(11 * files))


def requisites(minion: Minion, count: int) -> Iterator[Step]:
    half = count // 2
    numbers = range(half)

    def shape(name: str, *states: str, total: int = 2 * half, changed: int = 0) -> Step:
        write(minion.states / "main.sls", *states)
        return apply(name, "main", counts(total, changed))

    def is_backwards(results: dict[str, Any]) -> None:
        order = sorted(results.values(), key=lambda it: it["__run_num__"])
        expect("order", [it["__id__"] for it in order], [f"s{i}" for i in range(count)][::-1])

    chain = (state(f"s{i}", OK, require=[f"s{i + 1}"]) for i in range(count - 1))
    write(minion.states / "main.sls", *chain, state(f"s{count - 1}", OK))
    yield apply("a chain", "main", is_backwards)
    write(minion.states / "main.sls", *(state(f"s{i}", OK, order=count - i) for i in range(count)))
    yield apply("order", "main", is_backwards)

    base = "include:\n  - base\n"
    write(minion.states / "base.sls", *(state(f"base{i}", CHANGED) for i in numbers))
    shape_on_base = partial(shape, changed=half)
    for name, arguments in {
        "require a glob": {"require": [{"test": "base*"}]},
        "require_in an SLS": {"require_in": [{"sls": "base"}]},
        "onchanges an SLS": {"onchanges": [{"sls": "base"}]},
    }.items():
        yield shape_on_base(name, base, *(state(f"s{i}", OK, **arguments) for i in numbers))
    users = (state(f"s{i}", OK, use=[{"test": f"base{i}"}]) for i in numbers)
    yield shape_on_base("use", base, *users)
    extensions = (f"  base{i}:\n    test:\n      - require: [s{i}]\n" for i in numbers)
    others = (state(f"s{i}", OK) for i in numbers)
    yield shape_on_base("extend", base, "extend:\n", *extensions, *others)
    listeners = (state(f"s{i}", OK, listen=[{"test": f"base{i}"}]) for i in numbers)
    yield shape("listen", base, *listeners, total=3 * half, changed=2 * half)
    watched = (state(f"s{i}", CHANGED, watch_in=[{"test": "hub"}]) for i in range(count - 1))
    yield shape("watch_in", *watched, state("hub", OK), total=count, changed=count)
    names = state("named", OK, names=[f"n{i}" for i in numbers])
    yield shape("names", names, *(state(f"s{i}", OK, require=["named"]) for i in numbers))

    target = minion.folder / "gathered"
    write(minion.states / "gathered.j2", "{{ accumulator | length }}\n")
    user = [{"file": str(target)}]
    pieces = (
        state(f"s{i}", "file.accumulated", filename=str(target), text=f"t{i}", require_in=user)
        for i in range(count - 1)
    )
    gathered = state(target, "file.managed", source="salt://gathered.j2", template="jinja")
    yield shape("accumulators", *pieces, gathered, total=count, changed=1)
    expect("accumulators", target.read_text(), f"{count - 1}\n")

    folders = [minion.folder / f"d/{i}" for i in numbers]
    for folder in folders:
        write(folder / "kept", "")
    write(minion.states / "base.sls", *(state(it / "kept", "file.managed") for it in folders))
    for name, clean in ("directories", False), ("clean directories", True):
        needs = [{"sls": "base"}]
        states = (state(it, "file.directory", clean=clean, require=needs) for it in folders)
        yield shape(f"{name} require an SLS", base, *states)


def large_pillar(minion: Minion, size: int) -> Iterator[Step]:
    def host(i: int) -> str:
        ports = f"    ports: [{i % 1000}, 443]\n    note: {'lorem ipsum ' * 10}{i}\n"
        return f"  host{i}:\n    address: 10.{i % 251}.0.1\n    role: role{i}\n{ports}"

    hosts = size // len(host(10_000))
    files, folder = max(hosts // 25, 1), minion.folder / "out"
    folder.mkdir()
    template = "{{ pillar.hosts[host].role }} {{ salt['pillar.get']('hosts:' ~ host ~ ':ports') }}"
    write(minion.states / "host.j2", template, " {{ grains.id }} {{ opts.id }}\n")
    arguments = {"source": "salt://host.j2", "template": "jinja"}
    context = {"host": "host{{ i }}", "role": "{{ salt['config.get']('hosts:host0:role') }}"}
    body = state(folder / "{{ i }}", "file.managed", **arguments, context=context)
    write(minion.states / "main.sls", f"{{% for i in range({files}) %}}\n{body}{{% endfor %}}\n")
    minion.set_pillar("hosts:\n" + "".join(map(host, range(hosts))))
    yield apply("one file", "main", counts(files, files))
    last = files - 1
    expected = f"role{last} [{last % 1000}, 443] bench bench\n"
    expect("the last file", (folder / str(last)).read_text(), expected)

    for start in range(0, hosts, 50):
        part = map(host, range(start, min(start + 50, hosts)))
        write(minion.pillar / f"parts/p{start}.sls", "hosts:\n", *part)
    minion.set_pillar("include:\n  - parts.*\n")
    yield apply("merged", "main", counts(files))


def fill(folder: Path, count: int, text: str = "line {}\n") -> list[str]:
    """Writes files, a hundred to a folder, and gives their relative paths."""
    paths = [f"d{i // 1000}/e{i // 100}/f{i}.conf" for i in range(count)]
    for i, path in enumerate(paths):
        if i % 100 == 0:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text.replace("{}", str(i)))
    return paths


def large_root(minion: Minion, count: int) -> Iterator[Step]:
    paths = [f"bulk/{path}" for path in fill(minion.states / "bulk", count)]
    copy = state(minion.folder / "copy", "file.recurse", source="salt://bulk/d0/e0")
    small = {"top.sls": "base:\n  '*':\n    - web\n", "web.sls": state("web", OK), "copy.sls": copy}
    for name, text in small.items():
        write(minion.states / name, text)
    yield Step("ping", ["test.ping"], lambda it: expect("ping", it, True))
    yield Step("highstate", ["state.apply"], counts(1))
    listing = sorted([*paths, *small])
    yield Step("list", ["cp.list_master"], lambda it: expect("files", it, listing))
    yield apply("a glob", "we*", counts(1))
    yield apply("a missing SLS", "wep", lambda it: expect("hint", "web?" in it[0], True), status=1)
    yield apply("a small recurse", "copy", counts(1, 1))


def single(name: str, *arguments: object, changed: bool = True, **options: Any) -> Step:
    return Step(name, ["state.single", *map(str, arguments)], counts(1, changed), **options)


def large_tree(minion: Minion, count: int) -> Iterator[Step]:
    paths, copy = fill(minion.states / "tree", count), minion.folder / "copy"

    def holds_tree(folder: Path) -> None:
        files = sorted(str(it.relative_to(folder)) for it in folder.rglob("*") if it.is_file())
        expect("files", files, sorted(paths))
        expect("the last file", (folder / paths[-1]).read_text(), f"line {count - 1}\n")

    recurse = ["file.recurse", copy, "source=salt://tree"]
    yield single("first", *recurse)
    holds_tree(copy)
    yield single("no-op", *recurse, changed=False)
    yield single("dry run", "file.recurse", minion.folder / "new", *recurse[2:], "test=True")
    fill(copy / "strays", count // 10)
    yield single("clean", *recurse, "clean=True")
    holds_tree(copy)
    fill(minion.states / "templates", count, "line {{ {} }}\n")
    templates = ["file.recurse", copy, "source=salt://templates", "template=jinja"]
    yield single("templates", *templates, changed=False)

    modes = ["file.directory", copy, "user=nobody", "file_mode=600", "recurse=[user, mode]"]
    yield single("file.directory", *modes)
    expect("mode", (copy / paths[-1]).stat().st_mode & 0o777, 0o600)
    yield single("file.directory, no-op", *modes, changed=False)

    with tarfile.open(minion.folder / "tree.tgz", "w:gz", compresslevel=1) as archive:
        for i, path in enumerate(paths):
            member, content = tarfile.TarInfo(f"tree/{path}"), f"line {i}\n".encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    extract = ["archive.extracted", minion.folder / "out", f"source={minion.folder}/tree.tgz"]
    yield single("archive", *extract)
    holds_tree(minion.folder / "out/tree")
    yield single("archive, no-op", *extract, changed=False)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def large_file(minion: Minion, size: int) -> Iterator[Step]:
    source, copy, digest = minion.states / "large", minion.folder / "copy", hashlib.sha256()
    # It is text, so that a diff would be tried.
    block = os.urandom(MB // 2).hex("\n", 50).encode()
    with source.open("wb") as file:
        for number in range(max(size // len(block), 1)):
            piece = b"%d\n%b" % (number, block)
            file.write(piece)
            digest.update(piece)
    os.sync()

    def is_copied() -> None:
        expect("cmp", subprocess.run(["cmp", "-s", source, copy], check=False).returncode, 0)

    step = partial(single, memory_growth=1.5)
    managed, source_hash = ["file.managed", copy], f"source_hash={digest.hexdigest()}"
    yield step("first", *managed, "source=salt://large")
    is_copied()
    yield step("no-op", *managed, "source=salt://large", changed=False)
    yield step("local, source_hash", *managed, f"source={source}", source_hash, changed=False)
    with copy.open("r+b") as spoiled:
        spoiled.seek(-1, os.SEEK_END)
        spoiled.write(b"!")
    yield step("dry run", *managed, "source=salt://large", "test=True")
    yield step("changed", *managed, f"source={source}")
    is_copied()
    copy.unlink()
    yield step("file.copy", "file.copy", copy, f"source={source}")
    is_copied()
    copy.unlink()
    with serving(minion.states) as address:
        yield step("http", *managed, f"source={address}/large", source_hash)
    is_copied()


def large_output(minion: Minion, size: int) -> Iterator[Step]:
    line = 'a line of a log, with "quotes" and a\ttab, about as long as most such lines are'
    lines = size // (len(line) + 1)
    text, log = "\n".join([line] * lines), minion.folder / "log"
    log.write_text(text)

    def is_whole(output: str) -> None:
        expect("the output is whole", output == text, True)

    def has_lines(printed: bytes) -> None:
        expect("lines", printed.count(line.encode()), lines)

    def is_in_changes(results: dict[str, Any]) -> None:
        is_whole(next(iter(results.values()))["changes"]["stdout"])

    cat = f"cat {log}"
    yield Step("cmd.run, JSON", ["cmd.run", cat], is_whole)
    yield Step("cmd.run, nested", ["cmd.run", cat], has_lines, "nested")
    as_state = ["state.single", "cmd.run", cat]
    yield Step("state, highstate", as_state, has_lines, "highstate")
    yield Step("state, JSON", as_state, is_in_changes)
    yield Step("cmd.run_all", ["cmd.run_all", cat], lambda it: is_whole(it["stdout"]))


WORKLOADS: list[tuple[str, Workload, int, int]] = [
    ("states", plain_states, 50_000, 1),
    ("states", requisites, 50_000, 0),
    ("pillar", large_pillar, 10 * MB, 1),
    ("root", large_root, 100_000, 3),
    ("tree", large_tree, 10_000, 2),
    ("file", large_file, 2000 * MB, 2),
    ("output", large_output, 100 * MB, 3),
]
"""A subject, its workload, its full size, and how many steps stock Salt takes at the tenth."""


def measure(minion: Minion, step: Step) -> tuple[float, float]:
    """Its milliseconds, and its peak memory in MiB."""
    printed, peak = minion.folder / "printed", minion.folder / "peak"
    # A child of this process would count our memory as its own.
    command = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}"]
    command += minion.salt_call(*step.arguments, out=step.out)
    with printed.open("wb") as output:
        started = time.perf_counter()
        done = subprocess.run(
            command, env=ENVIRONMENT, stdout=output, stderr=subprocess.PIPE, check=False
        )
        milliseconds = (time.perf_counter() - started) * 1000
    text = printed.read_bytes()
    try:
        expect("the exit status", done.returncode, step.status)
        step.check(json.loads(text)["local"] if step.out == "json" else text)
    except (WrongAnswer, ValueError, LookupError, AttributeError) as error:
        raise WrongAnswer(
            f"{step.name}: {error!r}\n{done.stderr[:500]!r}\n{text[:500]!r}"
        ) from None
    return milliseconds, int(peak.read_text()) / 1024


def _figures(
    run: Run, side: str, workload: Workload, size: int, count: int | None = None
) -> dict[str, tuple[Step, float, float]]:
    """By name, each of the first `count` steps with its time and memory."""
    minion = new_minions(run)(side)
    try:
        minion.call(["test.ping"])
        steps = islice(workload(minion, size), count)
        return {step.name: (step, *measure(minion, step)) for step in steps}
    finally:
        shutil.rmtree(minion.folder)


def scale_local(run: Run) -> None:
    for subject, workload, full, stock_steps in WORKLOADS:
        tenth = run.size(full // 10, least=100)
        small = {"ours": _figures(run, "ours", workload, tenth)}
        if stock_steps and "stock" in run.sides:
            small["stock"] = _figures(run, "stock", workload, tenth, stock_steps)
        large = _figures(run, "ours", workload, 10 * tenth)
        for name, (step, milliseconds, mebibytes) in large.items():
            label = f"{subject} {_amount(tenth, full)}: {name}"
            if name in small.get("stock", {}):
                compare(label, {side: it[name][1] for side, it in small.items()}, "ms")
                compare(label, {side: it[name][2] for side, it in small.items()}, "MiB")
            growth(label, small["ours"][name][1], milliseconds, "ms")
            growth(label, small["ours"][name][2], mebibytes, "MiB", step.memory_growth)


def _amount(size: int, full: int) -> str:
    return f"{size / MB:g} MB" if full >= MB else f"{size:,}"
