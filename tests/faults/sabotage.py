"""Does the damage that each check looks for, and prints what the check says."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial

from . import checks, commands, managed, soak
from .stage import PATIENCE_SECONDS, Broken, Trial, require, run
from .traffic import RUNS, MarkedJobs, start_fleet


def catches(check: Callable[[], object], damage: Callable[[], object]) -> None:
    check()
    damage()
    complaint = ""
    try:
        check()
    except Broken as broken:
        complaint = str(broken)
    require(complaint, f"{check} missed the damage")
    print(complaint.splitlines()[0])


def sabotage(_: Trial) -> None:
    managed.write_states()
    master, minion, api = start_fleet()
    jobs, store = MarkedJobs(api), master.home / "var/cache/salt/master/jobs.db"
    require(jobs.send(timeout=PATIENCE_SECONDS), "a job was not answered")
    api.call("state.apply", "a", timeout=PATIENCE_SECONDS)

    def forget() -> None:
        with closing(sqlite3.connect(store)) as database, database:
            database.execute("DELETE FROM returns")

    catches(partial(checks.none_is_lost, master, jobs.answered), forget)
    again = partial(api.call, "cmd.run", f"echo mark-0- >> {RUNS}", timeout=PATIENCE_SECONDS)
    catches(checks.none_ran_twice, again)
    file, content = managed.FOLDER / "0", managed.VERSIONS["a"]
    whole = partial(checks.files_are_whole, managed.FOLDER, [content], [file])
    for damage in (partial(os.truncate, file, 4096), partial(file.chmod, 0o600), file.unlink):
        catches(whole, damage)
        file.write_bytes(content)
        file.chmod(0o640)
    catches(partial(checks.no_litter, managed.FOLDER), (managed.FOLDER / ".draft").touch)

    minion.stop()
    master.stop()
    forget()  # As the last connection, this also empties the write-ahead log into the file.
    catches(partial(checks.databases_are_sound, master), partial(os.truncate, store, 5000))
    public, keys = minion.pki / "minion.pub", checks.keys_are_whole(master, minion)
    catches(
        partial(checks.pair_matches, minion),
        partial(public.write_text, keys[master.pki / "master.pub"]),
    )
    accepted = master.pki / "minions/web"
    catches(partial(checks.keys_are_kept, {accepted: keys[accepted]}), accepted.unlink)
    catches(partial(checks.keys_are_whole, minion), partial(os.truncate, public, 400))

    commands.build_packages(1)
    install = partial(run, "spm", "install", "-y", "--allow-unsigned")
    web = commands.REPOSITORY / "web-1-1.spm"
    catches(partial(checks.packages_are_one_of, {}), partial(install, web))
    state = next(commands.ROOT.glob("srv/spm/packages/**/0.sls"))
    catches(partial(checks.packages_are_one_of, {"web": "1"}), partial(os.truncate, state, 3))

    before, leak = soak.measure(os.getpid())["MiB"], bytearray()

    def is_flat() -> None:
        checks.stays_flat(
            "memory", before, soak.measure(os.getpid())["MiB"], soak.ALLOWANCES["MiB"]
        )

    catches(is_flat, lambda: leak.extend(b"x" * (20 << 20)))
