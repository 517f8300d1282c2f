postgresql:
  pkg.installed:
    - version: 15.8-1
  service.running:
    - watch:
      - file: /etc/postgresql/postgresql.conf

/etc/postgresql/postgresql.conf:
  file.managed:
    - source: salt://postgres/files/postgresql.conf
    - template: jinja
    - require:
      - pkg: postgresql
