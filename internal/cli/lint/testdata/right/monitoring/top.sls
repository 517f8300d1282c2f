/etc/toprc:
  file.line:
    - match: 'delay.*'
    - mode: replace
