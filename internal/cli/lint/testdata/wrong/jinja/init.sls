{% import_yaml tpldir ~ "/defaults.yaml" as defaults %}
/etc/motd:
  file.managed:
    - source: salt://jinja/files/motd
    - template: jinja
    - user: {{ defaults.user | defualt('root') if defaults is definde }}
