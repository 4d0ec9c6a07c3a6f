"""Times a ping through a syndic. `./x bench` runs this in a disposable root."""

import statistics
import subprocess
from pathlib import Path

from .daemons import ping
from .fleet import ENVIRONMENT, Fleet, fleet_of
from .minion import as_yaml
from .rows import compare

MINIONS = ["minion0", "minion1", "minion2"]
SYNDIC = "syndic"


def start_syndic(upper: Fleet, lower: Fleet) -> None:
    home = lower.folder / "master"
    # Salt's syndic subscribes on the port in its own config, not the one that it is told.
    own = {"id": SYNDIC, "root_dir": str(home), "publish_port": upper.port - 1}
    (home / "minion").write_text(as_yaml({**own, "enable_fqdns_grains": False}))
    command = [str(lower.commands / "salt-syndic"), "-c", str(home)]
    lower.daemons[SYNDIC] = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True)


def through_a_syndic(sides: dict[str, Path], runs: int) -> None:
    figures = {}
    for side, commands in sides.items():
        with fleet_of(commands, 4506) as upper, fleet_of(commands, 4606) as lower:
            # Above a syndic, Salt's command waits out its timeout, so it gets the default one.
            upper.timeout = 5
            # `*` would also mean the syndic's key, for which no minion answers.
            upper.target = "minion*"
            upper.start_master(auto_accept=True, order_masters=True, syndics=[SYNDIC])
            lower.start_master(
                auto_accept=True, syndic_master="127.0.0.1", syndic_master_port=upper.port
            )
            for name in MINIONS:
                lower.start_minion(name)
            lower.wait_for(len(MINIONS))
            start_syndic(upper, lower)
            upper.wait_for(len(MINIONS))
            figures[side] = statistics.median(ping(upper, len(MINIONS)) for _ in range(runs)) * 1000
    compare("syndic-ping", figures, "ms", 50)
