format: 1
name: disk
summary: Shows how full file systems are, and what block devices hold.
permissions:
  query: ["df -P*", blkid, "blkid -- *", "blkid -t *"]
