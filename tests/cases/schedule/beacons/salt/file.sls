one:
  beacon.present:
    - save: true
    - beacon_module: inotify
    - files: {/case/later/file: {mask: [modify]}}
