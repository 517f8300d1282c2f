check-the-databases:
  salt.function:
    - name: test.ping
    - tgt: role:db
    - tgt_type: grain

release-the-shop:
  salt.state:
    - tgt: role:app
    - tgt_type: grain
    - sls: shop
    - require:
      - salt: check-the-databases

reload-the-balancers:
  salt.state:
    - tgt: 'role:lb'
    - tgt_type: grain
    - sls: nginx
    - require:
      - salt: release-the-shop
