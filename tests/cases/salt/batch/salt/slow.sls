{% set command = "until [ -e /case/d ]; do sleep 0.02; done" if grains.id == "a" else "touch /case/" ~ grains.id %}
work:
  cmd.run:
    - name: {{ command | json }}
    - timeout: 20
