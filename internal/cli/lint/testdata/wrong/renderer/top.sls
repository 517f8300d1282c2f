#!jinja|yaml|saltgate
base:
  'os:Rocky': [tgt_type: grain, match: pillar]
  'os:SUSE': [expr_form:grain]
  {% for id in salt['mine.get']('role:db', 'x', expr_form='grain') %}
  {{ id }}: [db]
  {% endfor %}
