"""Every suite by its name, in the order of running."""

from . import (
    api,
    call,
    cfengine,
    daemons,
    extend,
    languages,
    master,
    minions,
    mixed,
    packages,
    provision,
    snmp,
    ssh,
    syndic,
)
from .suite import Suite

SUITES = {
    "call": Suite(call.local_calls, needs_root=False),
    "output": Suite(call.output, needs_root=False),
    "mixed": Suite(mixed.mixed),
    "cfengine": Suite(cfengine.beside_cfengine, cfengine.PACKAGES, ours_only=True),
    "fleet": Suite(daemons.ten_minions),
    "hundred": Suite(daemons.hundred_minions, ours_only=True),
    "master": Suite(master.master),
    "minions": Suite(minions.minions),
    "api": Suite(api.through_api),
    "syndic": Suite(syndic.through_a_syndic),
    "ssh": Suite(ssh.over_ssh, ssh.PACKAGES),
    "provision": Suite(provision.provision, ssh.PACKAGES),
    "spm": Suite(packages.packages),
    "spm-resolve": Suite(packages.resolution, ours_only=True, needs_root=False),
    "extend": Suite(extend.extend, ours_only=True, needs_root=False),
    "languages": Suite(languages.languages, ours_only=True, needs_root=False),
    "calls": Suite(languages.calls, ours_only=True, needs_root=False),
    "crowd": Suite(daemons.crowds, ours_only=True),
    "snmp": Suite(snmp.snmp_devices, snmp.PACKAGES, ours_only=True),
    "ssh-resources": Suite(ssh.resources, ssh.PACKAGES, ours_only=True),
}
