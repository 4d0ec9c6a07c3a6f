import subprocess


def read(path):
    with open(path) as file:
        return file.read().strip()


def run(*argv):
    return subprocess.check_output(argv, text=True).strip()


def through_salt():
    return [__salt__["cmd.run"]("echo ran"), __pillar__["secret"], __opts__["id"]]
