format: 1
name: http
summary: Sends HTTP requests, and checks their answers.
permissions:
  connect: ["*"]
  # For `data_file`, `header_file` and `ca_bundle`.
  read: [/]
  config: [ca_bundle, verify_ssl, http_max_body, http_request_timeout]
