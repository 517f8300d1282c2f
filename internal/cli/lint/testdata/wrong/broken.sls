first:
  salt.state:
    - tgt: role:web
    - expr_form: grain
second:
  salt.state:
    - tgt: {{ a }} {{ b }}: c: d
