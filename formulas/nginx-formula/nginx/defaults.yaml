# By os_family. The pillar's nginx:lookup overrides these.
families:
  Debian:
    webuser: www-data
    server_available: /etc/nginx/sites-available
    server_enabled: /etc/nginx/sites-enabled
    server_use_symlink: true
  RedHat:
    webuser: nginx
    server_available: /etc/nginx/conf.d
    server_enabled: /etc/nginx/conf.d
    server_use_symlink: false

settings:
  lookup:
    package: nginx
    service: nginx
    conf_file: /etc/nginx/nginx.conf
    snippets_dir: /etc/nginx/snippets
    pid_file: /run/nginx.pid
  package:
    opts: {}
  service:
    enable: true
    opts: {}
  server:
    opts: {}
    config:
      worker_processes: auto
      events:
        worker_connections: 768
      http:
        default_type: application/octet-stream
        access_log: /var/log/nginx/access.log
        error_log: /var/log/nginx/error.log
        sendfile: true
        tcp_nopush: true
        types_hash_max_size: 4096
  servers:
    managed: {}
    disabled_postfix: .disabled
    purge_servers_config: false
    managed_opts: {}
    symlink_opts: {}
    rename_opts: {}
    dir_opts: {}
  snippets: {}
  certificates_path: /etc/nginx/ssl
  certificates: {}
  dh_param: {}

# Keys of the community formula that this one would have to ignore.
unsupported:
  - install_from_opensuse_devel
  - install_from_phusionpassenger
  - install_from_ppa
  - install_from_repo
  - install_from_source
  - ng
  - tofs
