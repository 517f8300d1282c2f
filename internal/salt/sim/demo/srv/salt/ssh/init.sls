openssh-server:
  pkg.installed:
    - version: 9.2p1-2
  service.running:
    - watch:
      - file: /etc/ssh/sshd_config

/etc/ssh/sshd_config:
  file.managed:
    - source: salt://ssh/files/sshd_config
    - template: jinja
    - require:
      - pkg: openssh-server
