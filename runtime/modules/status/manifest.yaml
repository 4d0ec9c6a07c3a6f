format: 1
name: status
summary: Shows the machine's load, memory, processors and processes.
permissions:
  read: [/proc/cpuinfo, /proc/loadavg, /proc/meminfo, /proc/mounts, /proc/stat, /proc/uptime, /proc/version, /proc/vmstat]
  # These spare the module the right to read every file and every process's memory.
  query: [nproc, who -s, ps -efHww, "stat -f -c '%S %b %a %n' -- *..."]
