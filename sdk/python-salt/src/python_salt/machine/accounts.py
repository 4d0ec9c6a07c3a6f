"""`pwd`, `grp`, and who and where the module is."""

import os
from types import ModuleType
from typing import NamedTuple

from saltern import accounts

from .. import host, stores
from ..functions import salt
from .replacing import replaces

pwd, grp = ModuleType("pwd"), ModuleType("grp")


class User(NamedTuple):
    pw_name: str
    pw_passwd: str
    pw_uid: int
    pw_gid: int
    pw_gecos: str
    pw_dir: str
    pw_shell: str


class Group(NamedTuple):
    gr_name: str
    gr_passwd: str
    gr_gid: int
    gr_mem: list[str]


vars(pwd)["struct_passwd"], vars(grp)["struct_group"] = User, Group


@replaces(pwd, "getpwnam", "getpwuid")
def find_user(key: str | int) -> User:
    if not (user := host.call(accounts.user, key)):
        lookup = "getpwnam(): name" if isinstance(key, str) else "getpwuid(): uid"
        raise KeyError(f"{lookup} not found: {key!r}")
    return User(user.name, "x", user.uid, user.gid, user.gecos, user.home, user.shell)


@replaces(grp, "getgrnam", "getgrgid")
def find_group(key: str | int) -> Group:
    if not (group := host.call(accounts.group, key)):
        lookup = "getgrnam(): name" if isinstance(key, str) else "getgrgid(): gid"
        raise KeyError(f"{lookup} not found: {key!r}")
    return Group(group.name, "x", group.gid, group.members)


@replaces(pwd)
def getpwall() -> list[User]:
    return [find_user(entry["name"]) for entry in salt["user.getent"]()]


@replaces(grp)
def getgrall() -> list[Group]:
    return [find_group(entry["name"]) for entry in salt["group.getent"]()]


@replaces(os, "getuid", "geteuid")
def own_user() -> int:
    return host.call(accounts.own_ids)[0]


@replaces(os, "getgid", "getegid")
def own_group() -> int:
    return host.call(accounts.own_ids)[1]


@replaces(os)
def getgrouplist(user: str, group: int) -> list[int]:
    return list(dict.fromkeys([group, *host.call(accounts.groups_of, user)]))


@replaces(os)
def getgroups() -> list[int]:
    return host.call(accounts.groups_of, find_user(own_user()).pw_name)


@replaces(os)
def getpid() -> int:
    """The minion's, since WASI gives every instance the same."""
    return int(stores.grains.get("pid", 1))


@replaces(os)
def uname() -> os.uname_result:
    grains = ("kernel", "nodename", "kernelrelease", "kernelversion", "cpuarch")
    return os.uname_result([stores.grains.get(grain, "") for grain in grains])


@replaces(os, "cpu_count", "process_cpu_count")
def cpu_count() -> int | None:
    count: int | None = stores.grains.get("num_cpus")
    return count
