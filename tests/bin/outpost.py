#!/usr/bin/env python3
"""Runs a further master or a syndic for a case, in /case/NAME. Such a master accepts any key."""

import argparse
import os
import signal
import subprocess
from pathlib import Path


def configure(home: Path, port: str, *settings: str) -> None:
    for folder in ("salt", "pillar"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    common = [
        f"root_dir: {home}",
        "log_level: quiet",
        "log_level_logfile: info",
        "enable_fqdns_grains: false",
    ]
    master = [
        "interface: 127.0.0.1",
        f"ret_port: {port}",
        f"publish_port: {int(port) - 1}",
        "auto_accept: true",
        f"file_roots: {{base: [{home}/salt]}}",
        f"pillar_roots: {{base: [{home}/pillar]}}",
        *settings,
    ]
    for name, own in (
        ("master", master),
        ("minion", [f"id: {home.name}", "acceptance_wait_time: 1"]),
    ):
        (home / name).write_text("\n".join([*common, *own, ""]))


def start(home: Path, role: str, is_stock: bool) -> None:
    program = f"{os.environ['STOCK']}/salt-{role}" if is_stock else f"salt-{role}"
    with (home / f"{role}.output").open("a") as output:
        process = subprocess.Popen(
            [program, "-c", home],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    (home / f"{role}.pid").write_text(str(process.pid))
    if role == "master":
        until(f"grep -c {home}/var/run/salt/master/ /proc/net/unix")
        until(f"test -e {home}/etc/salt/pki/master/master.pub")


def stop(home: Path, role: str) -> None:
    pid = int((home / f"{role}.pid").read_text())
    os.kill(pid, signal.SIGTERM)
    until(f"! test -e /proc/{pid}/exe")


def until(script: str) -> None:
    subprocess.run(["lab", "until", script], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="outpost", description=__doc__)
    parser.add_argument("action", choices=["configure", "start", "stop"])
    parser.add_argument("name", metavar="[stock:]NAME")
    parser.add_argument("words", nargs="+", metavar="PORT SETTING... | master | syndic")
    options = parser.parse_args()
    home = Path("/case") / options.name.removeprefix("stock:")
    match options.action:
        case "configure":
            configure(home, *options.words)
        case "start":
            start(home, options.words[0], options.name != home.name)
        case "stop":
            stop(home, options.words[0])


if __name__ == "__main__":
    main()
