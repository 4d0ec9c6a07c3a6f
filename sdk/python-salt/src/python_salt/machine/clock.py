"""The machine's time zone, which WASI does not know, and sleep that a cancelled job interrupts."""

import calendar
import re
import time
from typing import Any

from saltern import system

from .. import host
from .replacing import replaces

_strftime = time.strftime


@replaces(time)
def sleep(seconds: float) -> None:
    host.call(system.sleep, seconds)


def _zone(seconds: float) -> tuple[int, str]:
    """The offset from UTC at that time, and its name."""
    offset, _, name = system.format_time(seconds, "%z %Z").partition(" ")
    size = int(offset[1:3]) * 3600 + int(offset[3:5]) * 60
    return -size if offset.startswith("-") else size, name


@replaces(time)
def localtime(seconds: float | None = None) -> time.struct_time:
    seconds = time.time() if seconds is None else seconds
    offset, name = _zone(seconds)
    half_a_year_on, _ = _zone(seconds + 182 * 86400)
    return time.struct_time(
        (*time.gmtime(seconds + offset)[:8], int(offset > half_a_year_on), name, offset)
    )


@replaces(time)
def mktime(local: Any) -> float:
    as_utc = calendar.timegm(local)
    return float(as_utc - _zone(as_utc - _zone(as_utc)[0])[0])


@replaces(time)
def strftime(format: str, moment: Any = None) -> str:
    moment = localtime() if moment is None else moment
    offset, name = getattr(moment, "tm_gmtoff", None), getattr(moment, "tm_zone", None)
    hours, minutes = divmod(abs(offset or 0) // 60, 60)
    zoned = {
        "%z": "" if offset is None else f"{'-' if offset < 0 else '+'}{hours:02}{minutes:02}",
        "%Z": name or "",
    }
    if "%s" in format:
        zoned["%s"] = str(int(mktime(moment)))
    return _strftime(re.sub("%.", lambda code: zoned.get(code[0], code[0]), format), moment)


@replaces(time)
def asctime(moment: Any = None) -> str:
    return strftime("%a %b %e %H:%M:%S %Y", moment)


@replaces(time)
def ctime(seconds: float | None = None) -> str:
    return asctime(localtime(seconds))
