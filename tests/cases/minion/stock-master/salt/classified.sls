announce:
  event.send:
    - name: app/deployed
    - data: {version: 2}
