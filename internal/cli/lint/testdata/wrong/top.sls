# Each target here has a mistake.
include:
  - tops.*
base:
  'os:Rocky':
    - tgt_type: grain   # not match: this comment stays
    - selinux
  'web1,db1': [{"expr_form": list}, pair]
  'role:db':
    - match:grain
    - postgres
  'role:lb': [{tgt_type:grain}, haproxy]
  'role:mq':
    - 'match:grain'
  'os:(SUSE|FreeBSD)':
    - Match: grain-pcre
  'role:cache':
    - match: grains
  'role:mail':
    - expr_form: grains
  'os:SUSE':
    - expr_form: pcre
    - match: grain
  'db*':
    - tgt_type: grain
  'os|SUSE':
    - match: grain
    - delimiter: '|'
  '(db1 or db2 or db3)': [trap]
  'web* and': [dangling]
  'web[':
    - match: pcre
  'os:Debian': [forgot]
  1001: [number]
  'db*': [again]
  'café*':
    - match: glob
      subfilter:
        'é:ü': [{tgt_type: grain}, nested]
  'lb*': haproxy
