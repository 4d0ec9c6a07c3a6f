{% from 'map.jinja' import port %}
port: {{ port }}
