# The settings of saltgate serve --config FILE. Each one is optional.
# Remove the "#" before a key to set it, and put a value in place of a word in capitals.

### The master

# The folder of the master's configuration.
#master_config: /etc/salt

# How long the master may take to acknowledge a job, before its outcome is reported as unknown.
# Default: 30s.
#master_timeout: 30s

# Reach the master through the salt-api at this address, and read no file of the master's.
#upstream: URL

# The certificates to trust for --upstream, in PEM. Default: the system's.
#upstream_ca: FILE

# The account for saltgate's own reads through --upstream.
#upstream_user: NAME

# That account's password. Give it as a variable or in the settings file, where other users cannot see
# it.
#upstream_password: TEXT

# That account's eauth. Default: pam.
#upstream_eauth: pam

### The address and TLS

# The address to listen on, as HOST:PORT. Default: rest_cherrypy's host and port, or 127.0.0.1:8000.
#listen: ADDR

# The certificate and its chain, in PEM. A renewed one is taken up without a restart. Default:
# rest_cherrypy's ssl_crt.
#tls_cert: FILE

# The certificate's key, in PEM. Default: rest_cherrypy's ssl_key.
#tls_key: FILE

# Serve plain HTTP, also beyond loopback, as behind a proxy that ends TLS. Default: rest_cherrypy's
# disable_ssl.
#no_tls: true

### Storage

# The folder for logins and the job index. Default: /var/lib/saltgate under the master's root_dir.
#data_dir: DIR

# A PostgreSQL database for logins, tokens, the audit trail, rollouts and the job index, as
# postgres://USER:PASSWORD@HOST/NAME?sslmode=verify-full. Default: SQLite in the data folder.
#database: URL

# The key that signs logins and seals Salt tokens: a copy of a data folder's secret.key, or a line of
# at least 32 random characters. Replicas need the same one. Default: secret.key in the data folder.
#secret_file: FILE

### Replicas

# The Redis that replicas share, such as redis://:PASSWORD@HOST:6379/0; rediss:// for TLS, and
# ?master_name=NAME for Sentinel. It needs --database. Default: none, for one process.
#redis: URL

# The certificates to trust for --redis, in PEM. Default: the system's.
#redis_ca: FILE

### Access

# The proxies whose X-Forwarded-For and X-Forwarded-Proto are believed. Default: none.
#trusted_proxies: [CIDR]

# The sites whose pages may call /api/v1 with a bearer token, such as https://grafana.example.com.
# Default: none.
#cors_origins: [ORIGIN]

# How long audit records are kept. It is stored, and stays in force until you give another. Default:
# 400 days.
#audit_retention: 9600h

# The eauth for single sign-on and for API tokens that write: sharedsecret, or the extension's
# saltgate, which has groups. No login route then offers it. Default: none.
#delegate_eauth: NAME

# That eauth's secret. Default: the one in the master's configuration, except with --upstream.
#delegate_secret: TEXT

# saltgate's address as browsers see it. Single sign-on needs it.
#public_url: URL

# The OpenID Connect provider. It turns single sign-on on.
#oidc_issuer: URL

# saltgate's id at the provider.
#oidc_client_id: ID

# Its secret there, unless it is a public client.
#oidc_client_secret: TEXT

# The scopes to ask for beside openid. Default: email,profile.
#oidc_scopes: [email,profile]

# The claim that is the Salt user's name. Users must not be able to choose its value. Default: email,
# if verified.
#oidc_user_claim: email

# The claim that lists the groups. Default: groups.
#oidc_groups_claim: groups

### Job history

# Keep each job at least this long, even after the master has expired it. It is stored, and stays in
# force until you give another. Default: 0, which is as long as the master does.
#job_retention: 720h

# How often the job history is compared with the master's job cache. Default: 1m.
#reconcile_every: 1m

### Minions

# Call a minion's highstate overdue when the last one, applied or dry, is older than this. Default:
# 48h.
#highstate_overdue: 48h

### Webhooks

# Secrets of 16 bytes or more, by which GitHub and GitLab may call the webhook without a login.
# Every other call then needs one. Default: none.
#webhook_secrets: [TEXT]

### Metrics

# The addresses and networks that may read /metrics, which needs no login. Default: loopback.
#metrics_from: [CIDR]

### The log

# The least level to log: debug (every request), info, warn or error. Default: info.
#log_level: info

# The log's format: text (key=value) or json. Default: text.
#log_format: text
