tls: {key: KEY}
nginx:
  package:
  lookup: {package: [bash]}
  server:
    config:
      stream:
        server:
          - {listen: 53 udp, proxy_pass: 'dns:53'}
          - {listen: 54, proxy_pass: 'dns:54'}
      load_module: modules/stream.so
      http:
        include: [mime.types]
        gzip: off
        access_log: ~
        log_format: "short '$status \"$request\" # {{ '{{ text }}' }}'"
  servers:
    purge_servers_config: true
    managed:
      site:
        config:
          - upstream app:
              - least_conn: ''
              - server: ['a:1', 'b:1']
          - server:
              - listen: [80, 443 ssl]
              - autoindex: on
              - location /empty: []
              - location /: {proxy_pass: 'http://app'}
      kept.conf: {overwrite: false, config: [{sendfile: true}]}
      own.conf: {config: {source_path: 'salt://own.conf'}}
      off.conf: {enabled: false}
      gone.conf: {deleted: true}
  certificates:
    example.com: {public_cert: CERTIFICATE, private_key_pillar: 'tls:key'}
