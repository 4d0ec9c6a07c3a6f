format: 1
name: jobs
summary: Looks up the jobs that the master has recorded.
permissions:
  call: [master.jobs, master.job, master.progress, master.publish saltutil.running *]
