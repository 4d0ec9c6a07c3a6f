# shellcheck shell=bash
# For the cases that signal programs.

# family N: a command with a child, one in a session of its own, and one that ignores SIGTERM.
# Each sleeps for a time that starts with N. With the command's own sleep they are four.
family() {
  echo "true; n=$1; sleep \${n}01 & setsid sleep \${n}02 & (trap '' TERM; exec sleep \${n}03) & sleep \${n}04"
}

# alive N [DIGITS]: counts the sleeps whose time starts with N, and ends in one of those digits.
alive() {
  cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ' | { grep -oE "sleep ${1}0[${2:-0-9}] " || :; } | sort -u | wc -l
}
export -f alive

# heeding COMMAND...: for the background, where a shell would have the command ignore Ctrl-C.
heeding() {
  exec env --default-signal=INT "$@"
}

# await N COUNT: waits until so many of those sleeps are running.
await() {
  lab until "test \$(alive $1) = $2"
}
