"""Jobs for three minions behind a syndic."""

import subprocess

from .daemons import echo_all, grow_to, ping_all
from .fleet import Fleet, fleets_of
from .minion import ENVIRONMENT, as_yaml
from .suite import Run
from .timing import Case, race

SYNDIC = "syndic"
CASES: list[Case[Fleet]] = [
    Case("salt-syndic: test.ping, 3 minions", ping_all, target=50),
    Case("salt-syndic: echo {} kB, 3 minions", echo_all, 10),
]


def start_syndic(upper: Fleet, lower: Fleet) -> None:
    home = lower.folder / "master"
    # Salt's syndic subscribes on the port in its own config, not the one that it is told.
    own = {"id": SYNDIC, "root_dir": str(home), "publish_port": upper.port - 1}
    (home / "minion").write_text(as_yaml({**own, "enable_fqdns_grains": False}))
    command = lower.on_master("salt-syndic")
    lower.daemons[SYNDIC] = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True)


def through_a_syndic(run: Run) -> None:
    with fleets_of(run) as uppers, fleets_of(run, 4606) as lowers:
        for upper, lower in zip(uppers.values(), lowers.values(), strict=True):
            # Above a syndic, Salt's command waits out its timeout, so it gets the default one.
            upper.timeout = 5
            # `*` would also mean the syndic's key, for which no minion answers.
            upper.target = "minion*"
            upper.start_master(auto_accept=True, order_masters=True, syndics=[SYNDIC])
            lower.start_master(
                auto_accept=True, syndic_master="127.0.0.1", syndic_master_port=upper.port
            )
            grow_to(lower, 3)
            start_syndic(upper, lower)
            upper.minions = lower.minions
            upper.wait_for(3)
        race(run, CASES, uppers.__getitem__)
