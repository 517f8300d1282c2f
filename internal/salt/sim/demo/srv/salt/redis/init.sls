redis-server:
  pkg.installed:
    - version: 7.0.15-1
  service.running:
    - watch:
      - file: /etc/redis/redis.conf

/etc/redis/redis.conf:
  file.managed:
    - source: salt://redis/files/redis.conf
    - template: jinja
    - require:
      - pkg: redis-server
