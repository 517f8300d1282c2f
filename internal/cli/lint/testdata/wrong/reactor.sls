#!jinja|yaml
{% if data['act'] == 'accept' %}
highstate:
  local.state.apply:
    - tgt: 'L@{{ data['id'] }} and G@env:prod'
    - expr_form: compound
{% endif %}
legacy:
  cmd.cmd.run:
    - tgt: web1,web2
    - match: list
    - arg: [uptime]
check:
  runner.manage.up:
    - args:
      - tgt: role:db
      - expr_form: grain
