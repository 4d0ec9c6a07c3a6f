here:
  salt.runner: [{name: fileserver.file_list}]
broken:
  salt.runner: [{name: jobs.list_job}, {jid: 1}]
there:
  salt.function: [{name: test.ping}, {tgt: '*'}]
