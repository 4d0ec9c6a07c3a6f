format: 1
name: nginx
summary: Asks nginx for its version, a check of its config, and its connections.
permissions:
  query:
    - nginx -v
    - nginx -t
  connect:
    - 127.0.0.1
