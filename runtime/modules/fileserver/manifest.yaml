format: 1
name: fileserver
summary: Lists what the master serves as salt:// files.
permissions:
  call: [cp.envs, cp.list_master, cp.list_master_dirs, cp.list_master_symlinks]
