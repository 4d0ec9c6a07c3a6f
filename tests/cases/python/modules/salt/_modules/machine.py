"""The standard library's ways to the machine."""
import datetime
import errno
import glob
import grp
import inspect
import json
import os
import platform
import pwd
import random
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

import requests
import salt.utils.atomicfile
import salt.utils.files
import table

URL = "http://127.0.0.1:8000"


def _using(manager, action):
    with manager as managed:
        return action(managed)


def _failure(function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__


def _mode(path):
    return oct(os.stat(path).st_mode)


def _pipeline():
    first = Popen("echo piped", shell=True, stdout=PIPE)
    second = Popen(["tr", "a-z", "A-Z"], stdin=first.stdout, stdout=PIPE)
    first.stdout.close()
    return second.communicate()


def files():
    os.makedirs("/case/work/a/b")
    os.chdir("/case/work")
    return table.evaluate("""
        Path("a/one").write_text("één\\ntwo\\n"), open("a/one", "a").write("three\\n"), open("a/one").readlines()
        _using(open("a/one", "r+b"), lambda f: (f.seek(6), f.write(b"2"), f.truncate(8), f.seek(0), f.read()))
        _using(open("a/one", "rb"), lambda f: (f.read(2), f.seek(-2, 2), f.read(), f.tell()))
        open("a/none")
        open("a/one", "x")
        open("a")
        open("a/one/below", "w")
        os.mkdir("a")
        os.rmdir("a")
        os.remove("a")
        errno.ENOENT, type(OSError(errno.EEXIST, "")).__name__, os.makedirs("a/b", exist_ok=True)
        os.symlink("/case/work/a/one", "link"), os.readlink("link"), os.path.realpath("a/../link")
        os.symlink("/case/work/a", "link")
        [test("link") for test in (os.path.exists, os.path.isfile, os.path.isdir, os.path.islink, os.path.getsize)]
        os.close(os.open("secret", os.O_WRONLY | os.O_CREAT, 0o600)), _mode("secret"), _mode("a/one"), _mode("a")
        shutil.chown("secret", "nobody"), Path("secret").owner(), os.access("secret", os.X_OK)
        _using(salt.utils.atomicfile.atomic_open("secret"), lambda f: f.write("new")), Path("secret").owner()
        _using(salt.utils.files.fopen("secret"), lambda f: f.read()), _mode("secret")
        os.utime("a/one", (1e9, 1e9)), shutil.copytree("a", "copy"), os.path.getmtime("copy/one")
        shutil.move("copy/one", "copy/b"), [(top, dirs, names) for top, dirs, names in os.walk("copy")]
        sorted(glob.glob("/case/work/*/b*")), sorted(map(str, Path().rglob("one")))
        _using(tarfile.open("a.tgz", "w:gz"), lambda t: t.add("a")), tarfile.open("a.tgz").getnames()
        _using(zipfile.ZipFile("a.zip", "w"), lambda z: z.write("a/one")), zipfile.ZipFile("a.zip").read("a/one")
        _using(tempfile.NamedTemporaryFile("w+"), lambda f: (f.write("t"), f.flush(), open(f.name).read(), _mode(f.name)))
        _using(tempfile.TemporaryFile(), lambda f: (f.write(b"t"), f.seek(0), f.read()))
        os.path.exists(_using(tempfile.TemporaryDirectory(), lambda d: Path(d, "f").touch() or d))
        shutil.rmtree("copy"), sorted(os.listdir()), shutil.disk_usage(".").total > 0
    """, globals())


def programs():
    return table.evaluate("""
        subprocess.run(["tr", "a-z", "A-Z"], input="shout", capture_output=True, text=True)
        subprocess.check_output("echo out; echo error >&2", shell=True, stderr=STDOUT)
        subprocess.check_call(["false"])
        subprocess.run(["no-such-program"])
        _failure(subprocess.run, ["sleep", "60"], timeout=0.1)
        subprocess.check_output("echo $GREETING", shell=True, env=dict(os.environ, GREETING="hello"))
        subprocess.check_output(["pwd"], cwd="/tmp"), _pipeline(), subprocess.getstatusoutput("echo a; exit 4")
        _using(open("/tmp/out", "w"), lambda f: subprocess.call("echo kept", shell=True, stdout=f)), open("/tmp/out").read()
        os.system("exit 2"), os.popen("echo popen").read(), os.environ["REPO"] == __salt__["environ.get"]("REPO")
        pwd.getpwuid(os.getuid()).pw_name, grp.getgrnam("root").gr_gid, os.path.expanduser("~root")
        pwd.getpwnam("no-such-user")
        sys.platform, platform.system(), platform.node(), socket.gethostname(), inspect.stack()[2][3]
        time.strftime("%F %R %Z %z", time.localtime(0)), str(datetime.datetime.fromtimestamp(0))
        datetime.datetime(1970, 1, 2).timestamp()
    """, globals())


def network():
    return table.evaluate("""
        json.load(urllib.request.urlopen(URL + "/data.json"))
        _failure(urllib.request.urlopen, URL + "/none"), _failure(requests.get, "http://127.0.0.1:1/")
        requests.get(URL + "/data.json", params={"a": 1}, timeout=30).json(), requests.get(URL + "/none").ok
        requests.post(URL, json={"a": 1}).status_code
        _using(socket.create_connection(("localhost", 8000)), lambda s: (s.sendall(b"GET /data.json\\r\\n\\r\\n"), s.makefile().read()))
        socket.socket().connect(("127.0.0.1", 1))
        socket.gethostbyname("localhost")
    """, globals())


def all_():
    return "\n".join([files(), programs(), network()])


def random_number():
    return random.getrandbits(64)


def swallow(path):
    try:
        return os.path.exists(path)
    except:
        return False
