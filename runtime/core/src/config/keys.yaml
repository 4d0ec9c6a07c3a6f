# Every config key that Salt or Saltern gives a meaning, with a minion's default. `unset` means
# that there is no default. Any other key is the user's own data.

# Saltern acts on these.
supported:
  root_dir: /
  id: ''
  append_domain: unset
  minion_id_caching: true
  minion_id_lowercase: false
  minion_id_remove_domain: false
  append_minionid_config_dirs: []
  conf_file: /etc/salt/minion
  default_include: minion.d/*.conf
  include: unset
  cachedir: /var/cache/salt/minion
  extension_modules: ''
  user: unset
  file_client: remote
  local: false
  file_roots: {base: [/srv/salt]}
  file_ignore_regex: []
  file_ignore_glob: []
  fileserver_followsymlinks: true
  fileserver_ignoresymlinks: false
  hash_type: sha256
  saltenv: null
  environment: unset
  lock_saltenv: false
  pillar_roots: {base: [/srv/pillar]}
  pillarenv: null
  pillarenv_from_saltenv: false
  pillar_source_merging_strategy: smart
  pillar_merge_lists: false
  pillar_includes_override_sls: false
  pillar_safe_render_error: unset
  gpg_keydir: unset
  grains: {}
  grains_deep_merge: false
  grains_blacklist: []
  renderer: jinja|yaml
  renderer_whitelist: []
  renderer_blacklist: []
  jinja_env: unset
  jinja_sls_env: unset
  jinja_lstrip_blocks: unset
  jinja_trim_blocks: unset
  allow_undefined: unset
  module_dirs: []
  states_dirs: []
  grains_dirs: []
  utils_dirs: []
  providers: {}
  disable_modules: []
  state_top: top.sls
  state_top_saltenv: null
  top_file_merging_strategy: merge
  env_order: []
  default_top: base
  nodegroups: unset
  test: false
  failhard: false
  state_auto_order: true
  state_queue: false
  state_max_parallel: 0
  disabled_requisites: []
  backup_mode: ''
  output: unset
  output_indent: unset
  color: unset
  state_verbose: true
  state_output: full
  state_output_diff: false
  state_output_profile: true
  state_output_exclude: unset
  state_output_terse: unset
  state_output_pct: false
  state_compress_ids: false
  state_tabular: false
  strip_colors: true
  retcode_passthrough: false
  log_file: /var/log/salt/minion
  log_level: warning
  log_level_logfile: null
  log_datefmt: '%H:%M:%S'
  log_datefmt_logfile: '%Y-%m-%d %H:%M:%S'
  log_fmt_console: '[%(levelname)-8s] %(message)s'
  log_fmt_logfile: '%(asctime)s,%(msecs)03d [%(name)-17s:%(lineno)-4d][%(levelname)-8s][%(process)d] %(message)s'
  enable_fqdns_grains: false
  enable_gpu_grains: true
  cmd_safe: true
  cmd_blacklist_glob: unset
  cmd_whitelist_glob: unset
  pillar_raise_on_missing: unset
  module_limits: {}
  module_overrides: []
  module_permissions: {}
  python_component: ''
  python_permissions: {}

# Salt acts on these and Saltern does not: anything but the default is an error.
unsupported:
  id_function: {}
  fileserver_backend: [roots]
  gitfs_remotes: []
  ext_pillar: unset
  ext_pillar_first: unset
  exclude_ext_pillar: unset
  master_tops: unset
  pillar_opts: false
  decrypt_pillar: []
  use_master_when_local: false
  whitelist_modules: []
  extmod_whitelist: {}
  extmod_blacklist: {}
  autoload_dynamic_modules: true
  render_dirs: []
  returner_dirs: []
  outputter_dirs: []
  return: unset
  snapper_states: false
  global_state_conditions: null
  sudo_user: ''
  proxy_host: ''
  ca_bundle: unset
  ca_bundle_url: unset
  cert: unset
  verify_ssl: true
  disable_states: unset
  disable_grains: unset
  disable_renders: unset
  gpg_decrypt_must_succeed: true
  fips_mode: false
  module_executors: unset

# These tune Python Salt's internals: anything but the default draws a warning.
tuning:
  grains_cache: false
  grains_cache_expiration: 300
  pillar_cache: false
  pillar_cache_ttl: 3600
  pillar_cache_backend: disk
  gpg_cache: false
  gpg_cache_ttl: 86400
  gpg_cache_backend: disk
  cache_jobs: false
  optimization_order: [0, 1, 2]
  cython_enable: false
  enable_zip_modules: false
  modules_max_memory: -1
  state_aggregate: false
  log_granular_levels: {}
  log_rotate_max_bytes: 0
  log_rotate_backup_count: 0
  color_theme: unset
  http_connect_timeout: 20.0
  http_request_timeout: 3600.0
  http_max_body: 107374182400
  features: {}
  use_superseded: unset

# The daemons and their commands act on these, and on those under `master`.
fleet:
  master: salt
  master_port: 4506
  master_type: str
  master_finger: ''
  verify_master_pubkey_sign: false
  always_verify_signature: false
  sign_pub_messages: true
  master_sign_key_name: master_sign
  encryption_algorithm: OAEP-SHA1
  signing_algorithm: PKCS1v15-SHA1
  keysize: 2048
  pki_dir: /etc/salt/pki/minion
  sock_dir: /var/run/salt/minion
  pidfile: /var/run/salt-minion.pid
  ipv6: null
  interface: 0.0.0.0
  acceptance_wait_time: 10
  acceptance_wait_time_max: 0
  rejected_retry: false
  auth_timeout: 5
  auth_tries: 7
  retry_dns: 30
  retry_dns_count: null
  recon_max: 10000
  request_channel_timeout: 60
  request_channel_tries: 3
  random_startup_delay: 0
  startup_states: ''
  sls_list: []
  top_file: ''
  start_event_grains: []
  enable_legacy_startup_events: true
  process_count_max: -1
  multifunc_ordered: false
  mine_enabled: true
  mine_interval: 60
  mine_return_job: false
  grains_refresh_every: 0
  ping_interval: 0
  master_tops_first: false
  state_events: false
  auto_accept: true
  autosign_timeout: 120
  permissive_pki_access: false
  zmq_filtering: false
  file_recv: false
  file_recv_max_size: 100
  file_buffer_size: 262144
  max_event_size: 1048576
  loop_interval: 1
  resource_pillar_key: resources

# Only a daemon would act on these, so only a daemon refuses them.
unsupported_by_daemons:
  transport: zeromq
  ssl: null
  disable_aes_with_tls: false
  open_mode: false
  auth_mode: 1
  minion_sign_messages: false
  require_minion_sign_messages: unset
  drop_messages_signature_fail: unset
  auth_events_autosign_grains: unset
  auth_events_pend_autosign_grains: unset
  ping_on_rotate: unset
  auth_retries: 0
  source_interface_name: ''
  source_address: ''
  source_ret_port: 0
  source_publish_port: 0
  discovery: false
  cluster_mode: false
  cluster_id: unset
  cluster_peers: unset
  order_masters: unset
  master_id: unset
  publisher_acl: {}
  publisher_acl_blacklist: {}
  external_auth: unset
  sudo_acl: unset
  reactor: unset
  engines: []
  beacons: {}
  schedule: {}
  pass_to_ext_pillars: unset
  master_job_cache: local_cache
  ext_job_cache: ''
  event_return: unset
  job_cache_store_endtime: unset
  minion_data_cache: true
  cache: localfs
  keys.cache_driver: localfs_key
  pillar.cache_driver: null
  enable_ssh_minions: unset
  fileserver_events: unset

# Only a daemon warns of these.
tuning_of_daemons:
  multiprocessing: true
  ipc_mode: ipc
  ipc_write_buffer: 0
  sock_pool_size: 1
  cache_sreqs: true
  zmq_monitor: false
  restart_on_error: false
  key_cache: unset
  con_cache: unset
  worker_pools: unset
  master_stats: unset
  archive_jobs: unset
  memcache_expire_seconds: unset
  recon_default: 1000
  recon_randomize: true
  random_reauth_delay: 10
  master_tries: 1
  auth_safemode: false
  master_alive_interval: 0
  resolve_dns_fallback: true
  master_uri_format: default
  return_retry_timer: 5
  return_retry_timer_max: 10
  return_retry_tries: 3
  minion_jid_queue_hwm: 100
  pub_ret: true
  tcp_keepalive: true
  tcp_keepalive_idle: 300
  tcp_keepalive_cnt: -1
  tcp_keepalive_intvl: -1
  key_logfile: /var/log/salt/key
  fileserver_list_cache_time: unset
  clean_dynamic_modules: true
  req_server_niceness: unset
  pub_server_niceness: unset
  fileserver_update_niceness: unset
  mworker_niceness: unset
  mworker_queue_niceness: unset
  maintenance_niceness: unset
  event_publisher_niceness: unset

# These concern a feature that is refused above, or change nothing that can be seen.
inert:
  master_shuffle: false
  master_failback: false
  master_failback_interval: 0
  syndic_finger: ''
  on_demand_ext_pillar: [libvirt, virtkey]
  roots_update_interval: 60
  unique_jid: false
  disable_returners: []
  log_fmt_jid: '[JID: %(jid)s]'
  log_fmt_minion_id: '[%(minion_id)s]'
  verify_env: true
  update_url: false
  update_restart_services: []
  syndic_retries: 3
  range_server: 'range:80'
  reactor_refresh_interval: 60
  reactor_worker_threads: 10
  reactor_worker_hwm: 10000
  random_master: false
  username: null
  password: null
  event_match_type: startswith
  minion_restart_command: []
  proxy_username: ''
  proxy_password: ''
  proxy_port: 0
  beacons_before_connect: false
  scheduler_before_connect: false
  salt_cp_chunk_size: 65536
  ssh_merge_pillar: true
  reactor_niceness: null
  use_os_truststore: false

# A master's own keys, and where its defaults differ.
master:
  allow_minion_key_revoke: true
  auth_events: true
  auto_accept: false
  cachedir: /var/cache/salt/master
  cli_summary: false
  default_include: master.d/*.conf
  file_buffer_size: 1048576
  file_client: local
  gather_job_timeout: 10
  job_cache: true
  keep_jobs: 24
  keep_jobs_seconds: 86400
  local: true
  log_file: /var/log/salt/master
  loop_interval: 60
  master_pubkey_signature: null
  master_sign_pubkey: false
  master_use_pubkey_signature: false
  max_minions: 0
  max_open_files: 100000
  max_pending_keys: 10000
  minimum_auth_version: 3
  minion_data_cache_events: true
  peer: {}
  pidfile: /var/run/salt-master.pid
  pki_dir: /etc/salt/pki/master
  presence_events: false
  preserve_minion_cache: false
  publish_port: 4505
  publish_session: 86400
  publish_signing_algorithm: PKCS1v15-SHA1
  ret_port: 4506
  rotate_aes_key: true
  runner_dirs: []
  runner_returns: true
  show_jid: false
  show_timeout: true
  sock_dir: /var/run/salt/master
  timeout: 5
  worker_threads: 5
  zmq_backlog: 4096

# A proxy's own keys, and where its defaults differ from a minion's.
proxy:
  append_minionid_config_dirs: [cachedir, pidfile, default_include, extension_modules]
  cachedir: /var/cache/salt/proxy
  default_include: proxy.d/*.conf
  log_file: /var/log/salt/proxy
  metaproxy: proxy
  pidfile: /var/run/salt-proxy.pid
  pki_dir: /etc/salt/pki/proxy
  proxy_always_alive: true
  proxy_keep_alive: true
  proxy_keep_alive_interval: 1
  proxy_merge_grains_in_module: true
  proxy_merge_pillar_in_opts: false
  proxy_mines_pillar: true
  sock_dir: /var/run/salt/proxy

# Where spm's defaults differ from a master's.
spm:
  formula_path: /srv/spm/salt
  pillar_path: /srv/spm/pillar
  reactor_path: /srv/spm/reactor
  spm_logfile: /var/log/salt/spm
  spm_default_include: spm.d/*.conf
  spm_repos_config: /etc/salt/spm.repos
  spm_cache_dir: /var/cache/salt/spm
  spm_build_dir: /srv/spm_build
  spm_build_exclude: [CVS, .hg, .git, .svn]
  spm_db: /var/cache/salt/spm/packages.db
  spm_repo_dups: ignore
  spm_node_type: ''
  spm_share_dir: /usr/share/salt/spm
