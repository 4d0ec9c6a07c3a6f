"""Every suite by its name, in the order of running."""

from . import daemons
from .suite import Suite

SUITES = {
    "fleet": Suite(daemons.ten_minions),
    "crowd": Suite(daemons.crowds, ours_only=True),
}
