"""A minion in a network namespace of its own, whose link to the master silently drops all."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from . import checks
from .stage import CASE, Node, Trial, attempt, new_master, new_minion, require, run, wait_until
from .traffic import RUNS, Api, MarkedJobs

MASTER, MINION = "192.0.2.1", "192.0.2.2"
NOBODY = "02:00:00:00:00:99"
FAR = ("ip", "netns", "exec", "far")
ENDS = (((), "near", MASTER, MINION), (FAR, "far", MINION, MASTER))
SOURCE, COPY, GATE = CASE / "salt/large", CASE / "copy", CASE / "gate"
LARGE_BYTES = 8 << 20
# Slow enough to catch a download in the middle.
SLOW_LINK = "tbf rate 100mbit burst 128k latency 1s"
# A cut that both ends give up on takes most of a minute, so only a run this long has one.
ROUNDS_FOR_A_LONG_CUT = 20
ROUNDS_PER_CUT = 20


def lay_cable() -> None:
    run("ip", "netns", "add", "far")
    run("ip", "link", "add", "near", "type", "veth", "peer", "name", "far", "netns", "far")
    for side, device, own, _ in ENDS:
        run(*side, "ip", "address", "add", f"{own}/24", "dev", device)
        run(*side, "ip", "link", "set", device, "up")


@contextmanager
def silence() -> Iterator[None]:
    """Frames go to a hardware address that nobody has, so neither end sees an error."""
    for side, device, _, other in ENDS:
        run(*side, "ip", "neighbour", "replace", other, "lladdr", NOBODY, "dev", device)
    try:
        yield
    finally:
        for side, device, _, other in ENDS:
            run(*side, "ip", "neighbour", "delete", other, "dev", device)


def sent_bytes() -> int:
    return int(Path("/proc/net/dev").read_text().split("near:")[1].split()[8])


def connections(pid: int) -> list[list[str]]:
    """The established ones between master and minion, as that process's namespace has them."""
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()]
    return [row for row in rows if row[3] == "01" and "0200C0:" in row[1]]


class Ordeal:
    def __init__(self, trial: Trial, master: Node, minion: Node) -> None:
        self.trial, self.master, self.minion, self.api = trial, master, minion, Api()
        self.jobs = MarkedJobs(self.api)

    def outage(self, kind: str) -> None:
        """Lasts until the thing has happened that gives it its name."""
        pids = self.master.processes["master"].pid, self.minion.processes["minion"].pid
        if kind == "given up":
            wait_until(lambda: not any(map(connections, pids)), "both ends to hang up")
            return
        wait_until(
            lambda: any(int(row[6], 16) for pid in pids for row in connections(pid)),
            "a packet to be sent again",
        )
        if kind == "forgotten":
            # The minion keeps a connection of which the master knows nothing.
            self.master.kill()
            self.master.start()

    def cut(self, kind: str) -> None:
        """Cuts the link while one job is about to return and another is fetching a file."""
        old, new = COPY.read_bytes(), self.trial.dice.randbytes(LARGE_BYTES)
        SOURCE.write_bytes(new)
        GATE.unlink(missing_ok=True)
        self.api.wait_for_minion()
        state = ("state.single", "file.managed", str(COPY), "source=salt://large", "queue=True")
        with ThreadPoolExecutor() as pool:
            ran = RUNS.read_text()
            pool.submit(self.jobs.send, f"until [ -e {GATE} ]; do sleep 0.02; done")
            wait_until(lambda: RUNS.read_text() != ran, "the job to start")
            mark = sent_bytes() + self.trial.dice.randrange(LARGE_BYTES // 16, LARGE_BYTES // 2)
            jid = self.api.call(*state, client="local_async")["jid"]
            wait_until(lambda: sent_bytes() > mark, "the download to be under way")
            with silence():
                GATE.touch()
                was_fetching = COPY.read_bytes() == old
                self.outage(kind)
                require(COPY.read_bytes() in (old, new), "the copy is half written")
            restored = time.monotonic()
        lookup = ("salt-run", "-c", self.master.home, "--out=json", "jobs.lookup_jid", jid)
        wait_until(lambda: '"result"' in attempt(*lookup).stdout, "the state's return")
        has_succeeded = '"result": true' in attempt(*lookup).stdout
        require(
            COPY.read_bytes() == (new if has_succeeded else old), "the state's result is untrue"
        )
        require(has_succeeded or kind != "brief", "a brief cut failed a download")
        marks = RUNS.read_text().split()
        wait_until(lambda: set(marks) <= checks.stored_marks(self.master), "the job's return")
        self.api.wait_for_minion()
        self.trial.note(
            f"{kind}: the download {'succeeded' if has_succeeded else 'failed'}"
            f"{'' if was_fetching else ' before the cut'}; "
            f"all was well {time.monotonic() - restored:.1f} s after the cut"
        )
        self.api.call(*state, timeout=60)
        require(COPY.read_bytes() == new, "the state did not succeed after the cut")


def cut(trial: Trial) -> None:
    lay_cable()
    run("tc", "qdisc", "add", "dev", "near", "root", *SLOW_LINK.split())
    master, minion = new_master(interface=MASTER), new_minion(master=MASTER)
    master.start()
    master.start("api")
    minion.start(prefix=FAR)
    COPY.write_bytes(b"")
    ordeal = Ordeal(trial, master, minion)
    kinds = ["brief", "forgotten"] * max(1, trial.rounds // ROUNDS_PER_CUT // 2)
    # Last, it meets a connection that is too young for any but its first heartbeat.
    kinds += ["given up"] * (trial.rounds >= ROUNDS_FOR_A_LONG_CUT)
    for trial.round, kind in enumerate(kinds, 1):
        ordeal.cut(kind)
    checks.none_ran_twice()
    checks.no_litter(minion.home)
    print("The minion came back by itself with each return, and no file was half fetched.")
