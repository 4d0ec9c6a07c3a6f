format: 1
name: health
summary: Measures disks, memory and load, and tries this machine's ports and pages.
permissions:
  read:
    - /proc/loadavg
    - /proc/meminfo
  query:
    - df -l -x squashfs -x iso9660 -x erofs --output=pcent,ipcent,target
    - nproc
  connect:
    - 127.0.0.1
