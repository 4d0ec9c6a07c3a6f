format: 1
name: salt
summary: "Orchestration: runs states, functions and runners from the master."
permissions:
  call: ["*"]
  config: [failhard, file_client]
