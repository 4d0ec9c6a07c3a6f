format: 1
name: mount
summary: Mounts file systems, turns on swap, and edits fstab.
permissions:
  # A mount point may be made anywhere, and `config` may name any file.
  write: [/, $cache]
  query: [mount -l, blkid -o device -t *, blkid -o value -s * /*]
  run:
    - mount /*
    - mount -o * * /*
    - mount -o * -t * * /*
    - umount -l... /*
    - swapon *
    - swapon -p * *
    - swapoff *
  run_as: ["*"]
