beacons:
  diskusage: [{/: 0%}, {/dev: 101%}]
  load: [{averages: {1m: [9000, 9001]}}]
