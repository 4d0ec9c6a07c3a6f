"""Prints a template that names each random pair of versions which is not ordered as dpkg or rpm has it."""

import random
import subprocess
import sys

random.seed(1)
PIECES = ["0", "1", "01", "2", "10", "99999999999999999999", "a", "B", "rc", ".", ".", "+", "~"]


def version(pieces):
    upstream, revision = ("".join(random.choices(pieces, k=random.randrange(3))) for _ in "12")
    return f"{random.choice(['', '', '', '0:', '1:'])}1{upstream}-1{revision}"


def by_dpkg(left, right):
    newer, older = (subprocess.call(["dpkg", "--compare-versions", left, op, right]) == 0 for op in ("gt", "lt"))
    return newer - older


def by_rpm(left, right):
    import rpm

    return (rpm.ver(left) > rpm.ver(right)) - (rpm.ver(left) < rpm.ver(right))


order, pieces = {"dpkg": (by_dpkg, PIECES), "rpm": (by_rpm, [*PIECES, "^", "_"])}[sys.argv[1]]
pairs = [(version(pieces), version(pieces)) for _ in range(500)]
print("{% set pairs =", [[*pair, order(*pair)] for pair in pairs], "%}")
print("{% for a, b, order in pairs if salt['pkg.version_cmp'](a, b) != order %}{{ a }} {{ b }}; {% endfor %}")
print("compared {{ pairs | length }}")
