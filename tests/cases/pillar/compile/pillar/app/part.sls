{% import_yaml 'app/values.yaml' as values %}
nested: {part: {{ values.number }}, shared: part}
