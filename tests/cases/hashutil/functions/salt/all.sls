{% set mac = salt['hashutil.hmac_compute']('text', 'key') %}
{% set answers = [
  salt['hashutil.digest']('é'),
  salt['hashutil.digest_file']('/tmp/in', 'sha256'),
  salt['hashutil.md5_digest'](''),
  salt['hashutil.sha256_digest']('text'),
  salt['hashutil.sha512_digest']('text'),
  salt['hashutil.base64_b64encode']('x' * 60),
  salt['hashutil.base64_encodestring']('x' * 60),
  salt['hashutil.base64_encodefile']('/tmp/in'),
  salt['hashutil.base64_b64decode']('dGV4dA=='),
  salt['hashutil.base64_decodestring']('dGV4\ndA==\n'),
  salt['hashutil.base64_b64encode'](salt['hashutil.base64_b64decode']('/wA=')),
  salt['hashutil.base64_decodefile']('dGV4dAo=', '/tmp/out'),
  mac,
  salt['hashutil.hmac_signature']('text', 'key', 'avqQRqlXnK0UOjhMG1ZLmiUNJ9b2pj+fIL86dZTJ4sY='),
  salt['hashutil.hmac_signature']('other', 'key', 'avqQRqlXnK0UOjhMG1ZLmiUNJ9b2pj+fIL86dZTJ4sY='),
  salt['hashutil.hmac_signature']('text', 'key', ''),
  salt['hashutil.github_signature']('text', 'key', 'sha256=' ~ mac),
  salt['hashutil.github_signature']('text', 'key', 'sha1=' ~ mac[:40]),
] %}
/tmp/answers:
  file.managed:
    - contents: {{ answers | map('tojson') | list | tojson }}
