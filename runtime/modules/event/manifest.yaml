format: 1
name: event
summary: Sends events.
permissions:
  events: ["*"]
