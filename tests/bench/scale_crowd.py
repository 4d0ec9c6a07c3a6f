"""The load generator's minions, told when to ask for their pillars."""

import select
import subprocess
import time

from .minion import WrongAnswer
from .scale_lab import PATIENCE_SECONDS, Done, Lab
from .workloads import expect


class Crowd:
    """All are signed in once it is made. They come back by themselves to a new master."""

    def __init__(self, lab: Lab, count: int) -> None:
        self.lab = lab
        self.ids = [f"load{number:05}" for number in range(1, count + 1)]
        command = lab.on_master("examples/load", "-n", count, "--reconnect", "--pillar")
        pipe = subprocess.PIPE
        self.process = lab.daemons["crowd"] = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, bufsize=0, start_new_session=True
        )
        self._await(b"ready")

    def _await(self, word: bytes) -> None:
        said = self.process.stdout
        if not (said and select.select([said], [], [], PATIENCE_SECONDS)[0]):
            raise WrongAnswer(f"the load generator did not say {word!r} in {PATIENCE_SECONDS} s")
        expect("the load generator's word", said.readline()[: len(word)], word)

    def come_back(self) -> float:
        """The seconds from the end of the master until all have signed in to the next."""
        started = time.perf_counter()
        self.lab.restart_master()
        self._await(b"ready")
        return time.perf_counter() - started

    def ask_for_pillars(self) -> float:
        """The seconds until each has its own, which the load generator checks."""
        started = time.perf_counter()
        if self.process.stdin:
            self.process.stdin.write(b"\n")
        self._await(b"pillars")
        return time.perf_counter() - started

    def ping(self) -> Done:
        done = self.lab.watch(self.lab.salt_command("load*", "test.ping"))
        expect("all have returned", done.returns == dict.fromkeys(self.ids, True), True)
        return done
