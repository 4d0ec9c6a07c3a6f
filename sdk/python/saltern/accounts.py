"""Users and groups, as every user of the machine can see them."""

from wit_world.imports import accounts

from . import _host

Group = accounts.Group
User = accounts.User


def user(name_or_id: str | int) -> User | None:
    return _host.call(accounts.find_user, _account(name_or_id))


def group(name_or_id: str | int) -> Group | None:
    return _host.call(accounts.find_group, _account(name_or_id))


def groups_of(user: str) -> list[int]:
    """The ids of every group that a user is in."""
    return _host.call(accounts.groups_of, user)


def own_ids() -> tuple[int, int]:
    """The user and group ids that Saltern runs as."""
    return _host.call(accounts.own_ids)


def _account(key: str | int) -> accounts.Account:
    return accounts.Account_Id(key) if isinstance(key, int) else accounts.Account_Name(key)
