#!/usr/bin/env python3
"""Runs OpenSSH's server on loopback for a case, and makes users who can log in to it."""

import argparse
import subprocess
import time
from pathlib import Path

FOLDER = Path("/case/ssh")
KEY = FOLDER / "key"
# sshd takes the first value of each, so a case's own options come before these.
SETTINGS = [
    "ListenAddress=127.0.0.1",
    f"AuthorizedKeysFile={KEY}.pub .ssh/authorized_keys",
    "PermitRootLogin=yes",
    "StrictModes=no",
    "UsePAM=no",
    "Subsystem=sftp internal-sftp",
]


def run(*words: object, text: str | None = None) -> None:
    subprocess.run([str(word) for word in words], input=text, text=True, check=True)


def start(options: argparse.Namespace) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    Path("/run/sshd").mkdir(exist_ok=True)
    # A key that is known for port 22 would do for any port.
    host_key = FOLDER / ("unknown_host_key" if options.unknown else "host_key")
    for key in (KEY, host_key):
        if not key.exists():
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    # Without PAM, sshd refuses a locked account even with a key.
    run("usermod", "--password", "*", "root")
    # Whatever this machine's root runs at each login is no part of a case.
    Path("/root/.bashrc").write_text("")
    if not options.unknown:
        name = "127.0.0.1" if options.port == 22 else f"[127.0.0.1]:{options.port}"
        with open("/etc/ssh/ssh_known_hosts", "a") as known:
            known.write(f"{name} {host_key.with_suffix('.pub').read_text()}")
    pid_file, log = FOLDER / f"{options.port}.pid", FOLDER / f"{options.port}.log"
    settings = [*options.option, f"PidFile={pid_file}", f"HostKey={host_key}", *SETTINGS]
    flags = [f"-o{setting}" for setting in settings]
    run("/usr/sbin/sshd", "-f", "/dev/null", "-p", options.port, "-E", log, *flags)
    # It is written once the port is open.
    deadline = time.monotonic() + 60
    while not pid_file.exists():
        if time.monotonic() > deadline:
            raise SystemExit(f"sshd did not start:\n{log.read_text()}")
        time.sleep(0.01)


def add_user(options: argparse.Namespace) -> None:
    run("useradd", "--create-home", "--password", "*", "--shell", options.shell, options.name)
    if options.password:
        run("chpasswd", "--crypt-method", "SHA256", text=f"{options.name}:{options.password}\n")
    if options.sudo:
        tag = "NOPASSWD:" if options.sudo == "free" else ""
        rules = f"Defaults !fqdn\n{options.name} ALL=(ALL) {tag}ALL\n"
        Path("/etc/sudoers.d", options.name).write_text(rules)


def main() -> None:
    parser = argparse.ArgumentParser(prog="sshlab", description=__doc__)
    commands = parser.add_subparsers(required=True)
    up = commands.add_parser("up", help=f"start a server, at which {KEY} opens every account")
    up.add_argument("port", type=int, nargs="?", default=22)
    up.add_argument("--unknown", action="store_true", help="leave its key out of known_hosts")
    up.add_argument("-o", "--option", action="append", default=[], help="as for sshd")
    up.set_defaults(act=start)
    user = commands.add_parser("user", help="add an account")
    user.add_argument("name")
    user.add_argument("--shell", default="/bin/bash")
    user.add_argument("--password")
    user.add_argument("--sudo", choices=["free", "password"], help="needs the package sudo")
    user.set_defaults(act=add_user)
    options = parser.parse_args()
    options.act(options)


if __name__ == "__main__":
    main()
