format: 1
name: {{name}}
summary: Says hello.
# All that is not listed is denied, and a denial prints the line that would allow it.
permissions:
  # read: [/etc/nginx]
  # query: [nginx -t]
  # connect: ["127.0.0.1:80"]
  # call: [service.reload nginx]
  # pillar: [{{name}}]
