nightly:
  schedule.present:
    - function: file.touch
    - job_args: [/case/nightly]
    - once: '2099-01-02T03:04:05'
paused:
  schedule.disabled:
    - name: tick
gone:
  schedule.absent:
    - name: broken
