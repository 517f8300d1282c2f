# Salt's defaults for the settings that saltgate reads. They are the same in every supported release that has them.

# The daemon and its sockets.
user: root
root_dir: /
interface: 0.0.0.0
ipv6: null
publish_port: 4505
ret_port: 4506
transport: zeromq
ssl: null
ipc_mode: ipc
tcp_master_pub_port: 4512
tcp_master_pull_port: 4513
max_event_size: 1048576
sock_dir: /var/run/salt/master
pki_dir: /etc/salt/pki/master
cachedir: /var/cache/salt/master
extension_modules: /var/cache/salt/master/extmods
default_include: master.d/*.conf

# Logins and rights.
netapi_enable_clients: []
netapi_allow_raw_shell: false
external_auth: {}
eauth_tokens: localfs
eauth_tokens.cache_driver: null
keep_acl_in_token: false
permissive_acl: false
token_expire: 43200
token_expire_user_override: false
publisher_acl_blacklist: {}

# Jobs.
timeout: 5
gather_job_timeout: 10
order_masters: false
syndic_wait: 5
failhard: false
unique_jid: false
job_cache: true
job_cache_store_endtime: false
master_job_cache: local_cache
ext_job_cache: ''
runner_returns: true
keep_jobs: 24
keep_jobs_seconds: 86400
hash_type: sha256

# Minions.
nodegroups: {}
cache: localfs
key_cache: ''
keys.cache_driver: localfs_key
minion_data_cache: true
enable_ssh_minions: false
auto_accept: false
open_mode: false

# Files and top files.
fileserver_backend: [roots]
file_roots: {base: [/srv/salt, /srv/spm/salt]}
pillar_roots: {base: [/srv/pillar, /srv/spm/pillar]}
file_ignore_glob: []
file_ignore_regex: []
fileserver_followsymlinks: true
fileserver_ignoresymlinks: false
roots_update_interval: 60
renderer: jinja|yaml
saltenv: null
state_top: top.sls
state_top_saltenv: null
top_file_merging_strategy: merge
env_order: []
default_top: base
master_tops: {}
gitfs_remotes: []
gitfs_base: master
gitfs_root: ''
gitfs_mountpoint: ''
gitfs_fallback: ''
gitfs_saltenv: []
gitfs_saltenv_whitelist: []
gitfs_saltenv_blacklist: []
gitfs_ref_types: [branch, tag, sha]
gitfs_refspecs: ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*']
gitfs_disable_saltenv_mapping: false
gitfs_update_interval: 60
minionfs_env: base
minionfs_mountpoint: ''
minionfs_whitelist: []
minionfs_blacklist: []
