{% set url = 'http://127.0.0.1:8000/' %}
both:
  http.query: [name: '{{ url }}', match: GET, status: 200]
patterns:
  http.query: [name: '{{ url }}', match: G.T, match_type: pcre, status: 2.., status_type: pcre]
list:
  http.query: [name: '{{ url }}missing', status: [200, 404], status_type: list]
wrong-text:
  http.query: [name: '{{ url }}', match: POST]
wrong-status:
  http.query: [name: '{{ url }}missing', status: 200]
nothing-to-check:
  http.query: [name: '{{ url }}']
{% if not opts.get('test') %}
late:
  http.wait_for_successful_query: [name: '{{ url }}late', status: 200, request_interval: 0.05]
never:
  http.wait_for_successful_query: [name: '{{ url }}missing', status: 200, wait_for: 0.2]
{% endif %}
