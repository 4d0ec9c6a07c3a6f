#!/usr/bin/env python3
"""Runs a master and minions on loopback for a case. They end with it."""

import argparse
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

CONFIG = Path("/case/config")
LAB = Path("/case/lab")
MASTER = "master"
PATIENCE_SECONDS = 120

COMMON_SETTINGS = {
    "log_level": "quiet",
    "log_level_logfile": "info",
    "enable_fqdns_grains": "false",
}
MASTER_SETTINGS = {
    "root_dir": "/case/root",
    "interface": "127.0.0.1",
    "file_roots": "{base: [/case/salt]}",
    "pillar_roots": "{base: [/case/pillar]}",
}
# Fewer processes, so that Salt's master starts sooner.
STOCK_MASTER_SETTINGS = {"worker_pools": "{default: {worker_count: 2, commands: ['*']}}"}
MINION_SETTINGS = {"master": "127.0.0.1", "acceptance_wait_time": "1"}


class Daemon:
    """`NAME` runs this side's program, and `stock:NAME` stock Salt's."""

    def __init__(self, word: str) -> None:
        self.name = word.removeprefix("stock:")
        self.is_master = self.name == MASTER
        self.folder = LAB / self.name
        self.config_dir = CONFIG if self.is_master else self.folder
        self.program = "salt-master" if self.is_master else "salt-minion"
        if self.name != word:
            self.program = f"{os.environ['STOCK']}/{self.program}"
        self.is_stock = Path(shutil.which(self.program) or "").resolve().parent == stock_folder()
        self.pki = (Path("/case/root") if self.is_master else self.folder) / "etc/salt/pki"

    def configure(self) -> None:
        if self.folder.exists():
            return
        self.folder.mkdir(parents=True)
        if self.is_master:
            settings = MASTER_SETTINGS | (STOCK_MASTER_SETTINGS if self.is_stock else {})
            source, target = CONFIG / "master", CONFIG / "master"
        else:
            settings = MINION_SETTINGS | {"id": self.name, "root_dir": str(self.folder)}
            source, target = CONFIG / f"{self.name}.conf", self.folder / "minion"
        own = source.read_text() if source.exists() else ""
        taken = re.findall(r"^(\w+):", own, re.MULTILINE)
        lines = [f"{k}: {v}\n" for k, v in (COMMON_SETTINGS | settings).items() if k not in taken]
        target.write_text("".join(lines) + own)

    def seed_key(self, master: "Daemon") -> None:
        own, accepted = self.pki / "minion", master.pki / "master/minions"
        for folder in (own, accepted.parent, accepted):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        private, public = own / "minion.pem", own / "minion.pub"
        if not private.exists():
            run("openssl", "genrsa", "-traditional", "-out", private, "2048")
            run("openssl", "rsa", "-in", private, "-pubout", "-out", public)
        shutil.copy(public, accepted / self.name)

    def start(self) -> None:
        self.configure()
        with (self.folder / "output").open("a") as output:
            process = subprocess.Popen(
                [self.program, "-c", self.config_dir],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(str(process.pid))
        (self.folder / "is_stock").write_text("yes" if self.is_stock else "")
        if self.is_master:
            wait_until(is_listening, "the master")

    def end(self, how: signal.Signals) -> None:
        pid = int((self.folder / "pid").read_text())
        # Salt's daemons are groups of processes; only their first passes SIGTERM on.
        (os.killpg if how == signal.SIGKILL else os.kill)(pid, how)
        wait_until(lambda: not Path(f"/proc/{pid}/exe").exists(), f"the end of {self.name}")

    def wait(self) -> None:
        ping = f"{commands()}salt -t 2 --out=txt {self.name} test.ping"
        wait_until(lambda: succeeds(f"{ping} | grep -cx '{self.name}: True'"), self.name)

    def wait_as_pending(self, master: "Daemon") -> None:
        wait_until((master.pki / "master/minions_pre" / self.name).exists, self.name)


def stock_folder() -> Path:
    return Path(os.environ["STOCK"]).resolve()


def commands() -> str:
    """What goes before a command's name for it to be of the running master's kind."""
    return f"{stock_folder()}/" if (LAB / MASTER / "is_stock").read_text() else ""


def is_listening() -> bool:
    own = re.search(r"^ret_port: *(\d+)", (CONFIG / "master").read_text(), re.MULTILINE)
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", int(own[1]) if own else 4506)):
            return False
    # Saltern's master takes commands on a local socket.
    return "/case/root/var/run/salt/master/" in Path("/proc/net/unix").read_text()


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True)


def succeeds(script: str) -> bool:
    return subprocess.run(["bash", "-c", script], check=False, capture_output=True).returncode == 0


def wait_until(is_done: Callable[[], bool], what: str) -> None:
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.02
    while not is_done():
        if time.monotonic() > deadline:
            logs = [*LAB.glob("*/output"), *Path("/case").glob("**/var/log/salt/m*")]
            tails = (f"== {log}\n{log.read_text(errors='replace')[-1500:]}" for log in logs)
            sys.exit("\n".join([f"lab: gave up waiting for {what}", *tails]))
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)


def up(daemons: list[Daemon], is_pending: bool) -> None:
    master = next((daemon for daemon in daemons if daemon.is_master), Daemon(MASTER))
    minions = [daemon for daemon in daemons if not daemon.is_master]
    for minion in minions:
        minion.configure()
        if not is_pending:
            minion.seed_key(master)
    if not (master.folder / "pid").exists():
        master.start()
    for minion in minions:
        minion.start()
    for minion in minions:
        if is_pending:
            minion.wait_as_pending(master)
        else:
            minion.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    actions = ["up", "configure", "start", "stop", "kill", "wait", "until"]
    parser.add_argument("action", choices=actions)
    parser.add_argument("words", nargs="*", metavar="[stock:]NAME | COMMAND")
    parser.add_argument("--pending", action="store_true", help="accept no keys")
    options = parser.parse_intermixed_args()

    if options.action == "until":
        script = " ".join(options.words)
        wait_until(lambda: succeeds(script), f"`{script}`")
        return
    daemons = [Daemon(word) for word in options.words]
    if options.action == "up":
        up(daemons, options.pending)
        return
    for daemon in daemons:
        match options.action:
            case "configure":
                daemon.configure()
            case "start":
                daemon.start()
            case "stop":
                daemon.end(signal.SIGTERM)
            case "kill":
                daemon.end(signal.SIGKILL)
            case "wait":
                daemon.wait()


if __name__ == "__main__":
    main()
