roster: ansible
schedule:
  nightly:
    function: queue.process_queue
    hours: 24
rest_tornado: {port: 8000}
module_limits: {memory: 1}
minimum_auth_version: 2
