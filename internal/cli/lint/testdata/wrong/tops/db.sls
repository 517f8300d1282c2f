prod:
  db1,db2:
    - tgt_type: list
    - postgres
