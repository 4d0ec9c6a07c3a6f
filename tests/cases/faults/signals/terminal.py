"""terminal.py CONDITION ctrl-c|SIGNAL COMMAND...: interrupts a command on a terminal of its own."""

import os
import pty
import signal
import subprocess
import sys
import termios

condition, how, *command = sys.argv[1:]
ours, theirs = pty.openpty()
# The shell holds the terminal, as a user's does, and reports the command's status.
script = """trap : INT; sh -c 'echo $$ > /case/pid; exec "$@"' sh "$@"
echo $? > /case/status; exec sleep 999"""
shell = subprocess.Popen(
    ["setsid", "--ctty", "bash", "-c", script, "bash", *command],
    stdin=theirs,
    stdout=theirs,
    stderr=theirs,
)
subprocess.run(["lab", "until", condition.replace("TTY", os.ttyname(theirs))], check=True)
if how == "ctrl-c":
    os.write(ours, b"\x03")
else:
    with open("/case/pid") as pid:
        os.kill(int(pid.read()), signal.Signals[how])
subprocess.run(["lab", "until", "test -s /case/status"], check=True)
with open("/case/status") as status:
    print(
        status.read().strip(), "echo" if termios.tcgetattr(theirs)[3] & termios.ECHO else "no echo"
    )
os.remove("/case/status")
shell.kill()
