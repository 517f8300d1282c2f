deploy:
  salt.state:
    - tgt: 'role:web'
    - expr_form: grain
    - sls: app
    - pillar: {match: exact, tgt: elsewhere}

ping:
  salt:
    - function
    - name: test.ping
    - tgt: {{ pillar['hosts'] | json }}
    - match: list

several:
  salt.function:
    - names:
      - test.ping:
        - tgt: web1,web2
        - tgt_type:list

forgotten:
  salt.state:
    - tgt: 'G@role:db and web*'

presence:
  salt.runner:
    - name: manage.up
    - tgt: role:db
    - expr_form: grain

peers:
  module.run:
    - mine.get:
      - tgt: role:db
      - fun: network.ip_addrs
      - expr_form: grain

extend:
  other:
    salt.state:
      - tgt_type: Compound
