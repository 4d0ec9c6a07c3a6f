"""The globals of an execution module."""
import logging
import re
from os.path import join

import salt.utils.decorators
import table
from salt.exceptions import CommandExecutionError, SaltInvocationError

log = logging.getLogger(__name__)
__virtualname__ = "shop"
__func_alias__ = {"list_": "list"}
SETTINGS = {}


def __init__(opts):
    SETTINGS["colour"] = opts["colour"]


def __virtual__():
    return __virtualname__ if __grains__["kernel"] == "Linux" else (False, "not Linux")


def list_(separator=","):
    """Lists the fruit."""
    log.trace("listing %s", re.findall("\w+", separator))
    return separator.join(__pillar__["shop"]["fruit"])


def count():
    __context__["shop.count"] = __context__.get("shop.count", 0) + 1
    return __context__["shop.count"]


def refuse(how):
    if how == "status":
        __context__["retcode"] = 3
        return "sold out"
    if how == "arguments":
        raise SaltInvocationError("no such fruit")
    if how == "bug":
        return 1 / 0
    raise CommandExecutionError("closed", info={"until": "Monday", "stock": {"left": [1, 2]}})


@salt.utils.decorators.memoize
def first_count():
    return count()


def globals_():
    return table.evaluate("""
        SETTINGS, __opts__["id"], __opts__["test"], __opts__.get("nothing", "default")
        __grains__["aisle"], __grains__["shelf"], "nothing" in __grains__, sorted(__pillar__)
        __pillar__["nothing"]
        __opts__["grains"]["aisle"], __opts__["pillar"]["shop"]["opens"], __import__("salt.syspaths").syspaths.CONFIG_DIR
        __import__("copy").copy(__opts__).update(test=True), __opts__["test"]
        __salt__["shop.list"]("+"), __salt__["pillar.get"]("shop:opens"), "no.such" in __salt__
        __salt__["no.such"]
        sorted(name for name in __salt__ if name.startswith("shop."))
        __salt__["cmd.run_all"]("echo $((6 * 7))", python_shell=True)["stdout"]
        list(__salt__["test.arg"](2**60, b"bytes", {2: None})["args"])
        first_count(), first_count()
        count(), __salt__["shop.count"](), __salt__["library.count"](), __context__["shop.count"]
        __salt__["library.look_up"]()
        __utils__["prices.of"]("pear"), __utils__["stringutils.to_num"]("1.5")
    """, globals())
