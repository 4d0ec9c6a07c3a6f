format: 1
name: saltify
summary: A salt-cloud driver for machines that already run.
