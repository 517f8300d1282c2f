# docker compose up                   The demo, at http://127.0.0.1:8000
# docker compose --profile salt up    Also real Salt behind two replicas, at http://127.0.0.1:8080
#
# The passwords of both are public, so their ports are published on loopback only.

x-saltgate: &saltgate
  build: .
  read_only: true
  tmpfs: [/tmp:mode=1777]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-profile: &profile
  profiles: [salt]
  restart: unless-stopped
  networks: [salt]

x-replica: &replica
  <<: [*saltgate, *profile]
  command: [serve, --config, /etc/saltgate/saltgate.yaml]
  stop_grace_period: 1m
  volumes:
    - ./packaging/compose/saltgate:/etc/saltgate:ro
    - ./packaging/compose/master:/config:ro
    - master:/var/lib/salt
  depends_on:
    master: { condition: service_started }
    redis: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-salt: &salt
  <<: *profile
  build: { context: packaging/compose, dockerfile: salt.Dockerfile }
  init: true
  # A pid file that outlived its container would keep the daemon from starting.
  tmpfs: [/tmp:mode=1777]

x-minion: &minion
  <<: *salt
  command: [salt-minion, -c, /config, --pid-file, /tmp/salt.pid]
  depends_on: [master]

services:
  demo:
    <<: *saltgate
    ports: ["127.0.0.1:8000:8000"]

  balancer:
    <<: *profile
    image: haproxy:3.2-alpine
    command: [haproxy, -W, -db, -f, /etc/haproxy/haproxy.cfg]
    volumes: [./packaging/compose/haproxy.cfg:/etc/haproxy/haproxy.cfg:ro]
    ports: ["127.0.0.1:8080:8080"]
    networks: { salt: { ipv4_address: 172.29.83.2 } }
    depends_on: [saltgate1, saltgate2]

  saltgate1:
    <<: *replica
    networks: { salt: { ipv4_address: 172.29.83.11 } }

  saltgate2:
    <<: *replica
    networks: { salt: { ipv4_address: 172.29.83.12 } }

  redis:
    <<: *profile
    image: redis:7-alpine
    command: [redis-server, --requirepass, example, --maxmemory, 512mb, --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD-SHELL, "redis-cli --no-auth-warning -a example ping | grep -q PONG"]
      interval: 2s
      retries: 30

  postgres:
    <<: *profile
    image: postgres:17-alpine
    environment: { POSTGRES_USER: saltgate, POSTGRES_PASSWORD: example, POSTGRES_DB: saltgate }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # While the image makes the database, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, saltgate]
      interval: 2s
      retries: 30

  master:
    <<: *salt
    user: salt
    command: [salt-master, -c, /config, --pid-file, /tmp/salt.pid]
    volumes: [./packaging/compose/master:/config:ro, master:/var/lib/salt]
    networks: { salt: { ipv4_address: 172.29.83.10 } }

  web1:
    <<: *minion
    volumes: [./packaging/compose/web1:/config:ro, web1:/var/lib/salt]

  db1:
    <<: *minion
    volumes: [./packaging/compose/db1:/config:ro, db1:/var/lib/salt]

networks:
  salt:
    ipam:
      # The lower half is for the addresses that the configuration files name.
      config: [{ subnet: 172.29.83.0/24, ip_range: 172.29.83.128/25, gateway: 172.29.83.1 }]

volumes:
  master:
  web1:
  db1:
  postgres:
