{% set url = 'http://127.0.0.1:8000/' %}
{% set answers = [
  salt['http.query'](url ~ '?a=1', params={'b': 'x y&'}, status=True, text=True),
  salt['http.query'](url, method='POST', data={'a': 'é'}, username='u', password='p', decode=True)['dict'],
  salt['http.query'](url, method='PUT', data='raw', header_dict={'X-Test': 'yes'}, decode=True, decode_type='yaml')['dict'],
  salt['http.query'](url, headers=True)['headers']['Content-Type'],
  salt['http.query'](url ~ 'missing'),
  salt['http.query'](url ~ 'missing', raise_error=False, status=True),
  salt['http.query']('http://127.0.0.1:8001/', status=True)['status'],
] %}
/tmp/answers:
  file.managed:
    - contents: {{ answers | map('tojson') | list | tojson }}
