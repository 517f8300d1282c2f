# Both replicas read this file. Replace the passwords and the file "secret" before anybody else can reach them.
master_config: /config
listen: 0.0.0.0:8000
no_tls: true
trusted_proxies: [172.29.83.2]
metrics_from: [172.29.83.0/24]
redis: redis://:example@redis:6379/0
database: postgres://saltgate:example@postgres:5432/saltgate?sslmode=disable
secret_file: /etc/saltgate/secret
# A replica's own folder holds only what it can work out again.
data_dir: /tmp/saltgate
