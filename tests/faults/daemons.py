"""SIGKILL for a master or a minion: at work, and while it starts for the first time."""

import shutil
from functools import partial

from . import checks, managed
from .stage import Node, Trial, attempt, new_master, new_minion, require, timed, wait_until
from .traffic import RUNS, MarkedJobs, repeating, start_fleet


class Newcomers:
    """Minions that ask to sign in, one after another, and an operator who accepts each."""

    def __init__(self, master: Node, minion: Node) -> None:
        self.master, self.node = master, new_minion("newcomer", auth_timeout=1, auth_tries=1)
        # Making a key for each would leave little time for anything else.
        shutil.copytree(minion.pki, self.node.pki)
        self.accepted: list[str] = []

    def admit(self) -> bool:
        name = f"new{len(self.accepted)}"
        attempt("salt-call", "-c", self.node.home, "--id", name, "test.ping")
        attempt("salt-key", "-c", self.master.home, "-y", "-a", name)
        is_accepted = (self.master.pki / "minions" / name).exists()
        self.accepted += [name] * is_accepted
        return is_accepted


def kill_master(trial: Trial) -> None:
    master, minion, api = start_fleet()
    master.kill()
    master.configure(auto_accept=False)
    master.start()
    api.wait_for_minion()
    jobs, newcomers = MarkedJobs(api), Newcomers(master, minion)
    span = timed(newcomers.admit)
    with repeating(jobs.send, jobs.send, partial(jobs.send, "sleep 0.05"), newcomers.admit):
        for _ in trial.each_round():
            jobs.wait_for_more()
            trial.pause_within(span)
            master.kill()
            keys = checks.keys_are_whole(master)
            master.start()
            checks.keys_are_kept(
                {path: key for path, key in keys.items() if path.parent.name != "minions_pre"}
            )
        jobs.wait_for_more()
    wait_until(newcomers.admit, "a newcomer to be accepted")
    # The minion lived throughout, so even a job whose caller saw no answer has its return stored.
    wait_until(lambda: set(RUNS.read_text().split()) <= checks.stored_marks(master), "late returns")
    checks.none_is_lost(master, jobs.answered)
    checks.none_ran_twice()
    checks.databases_are_sound(master)
    accepted = attempt("salt-key", "-c", master.home, "-l", "accepted").stdout.split()
    require(set(newcomers.accepted) <= set(accepted), "an accepted key is gone")
    minion.stop()
    master.stop()
    checks.no_litter(master.home, minion.home)
    ran = len(RUNS.read_text().split())
    trial.note(
        f"{ran} jobs, {ran - len(jobs.answered)} of them cut off; {len(newcomers.accepted)} keys"
    )
    print("Every job that ran did so once and has its return; every accepted key is whole.")


def kill_minion(trial: Trial) -> None:
    managed.write_states()
    master, minion, api = start_fleet()
    jobs, drafts = MarkedJobs(api), 0

    def apply() -> bool:
        return isinstance(api.call("state.apply", managed.other_version(), timeout=1), dict)

    with repeating(jobs.send, partial(jobs.send, "sleep 0.05")):
        span = timed(apply)
        with repeating(apply):
            for _ in trial.each_round():
                jobs.wait_for_more()
                earlier = managed.files()
                trial.pause_within(span)
                if trial.dice.random() < 0.5:
                    managed.stop_in_a_write(minion.processes["minion"])
                minion.kill()
                checks.files_are_whole(managed.FOLDER, managed.VERSIONS.values(), earlier)
                drafts += bool(checks.litter(managed.FOLDER, minion.home))
                minion.start()
                api.wait_for_minion()
            jobs.wait_for_more()
    api.wait_for_minion()
    for version in managed.VERSIONS:
        result = api.call("state.apply", version, "queue=True", timeout=60)
        require(managed.is_at(version), f"a state run after the kills gave {result!r:.500}")
    checks.none_is_lost(master, jobs.answered)
    checks.none_ran_twice()
    minion.stop()
    master.stop()
    checks.no_litter(managed.FOLDER, minion.home)
    ran = len(RUNS.read_text().split())
    trial.note(
        f"{ran} jobs, {ran - len(jobs.answered)} of them cut off; {drafts} kills found a draft"
    )
    print("No answered job is lost or ran twice; every managed file is whole.")


def kill_first_start(trial: Trial) -> None:
    both = master, minion = new_master(), new_minion()

    def start() -> None:
        master.start()
        minion.start()

    def wait() -> None:
        ping = ("salt", "-c", master.home, "-t", "1", "web", "test.ping")
        wait_until((minion.pki / "minion_master.pub").exists, "the minion to sign in")
        wait_until(lambda: attempt(*ping).returncode == 0, "the minion to answer")

    start()
    span, found = timed(wait), set()
    for _ in trial.each_round():
        for node in both:
            node.kill()
            node.reset()
        start()
        trial.pause_within(span)
        victims = trial.dice.choice([[master], [minion], both])
        for node in victims:
            node.kill()
        keys = checks.keys_are_whole(*both)
        found.add(len(keys))
        for node in victims:
            node.start()
        wait()
        checks.keys_are_kept(keys)
        checks.databases_are_sound(master)
        for node in both:
            checks.pair_matches(node)
        # They are running, so a draft may be in use.
        wait_until(lambda: not checks.litter(master.home, minion.home), "drafts to go")
    trial.note(f"the kills came with {sorted(found)} key files written")
    print("Each first start was finished by the next, with the keys that it had written.")
