chrony:
  pkg.installed:
    - version: 4.3-2
  service.running:
    - require:
      - pkg: chrony

/etc/motd:
  file.managed:
    - source: salt://common/files/motd
    - template: jinja
