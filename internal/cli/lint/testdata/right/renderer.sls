#!jinja|yaml|saltgate
one:
  salt.state: [tgt: 'role:db', match: grain]
two:
  salt.state: [tgt: 'role:db', expr_form: grain, tgt_type: grain]
