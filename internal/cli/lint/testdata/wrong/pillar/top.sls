{% import_yaml "roles.yaml" as roles %}
{% set marks = {'open': '{{', 'close': '%}'} %}
{% macro entry(role) -%}
'role:{{ role }}':
  - expr_form: grain
{%- endmacro %}
{{ saltenv }}:
{%- for role in roles %}
  'roles:{{ role }}':
    - tgt_type: grain
    - role.{{ role }}
{%- endfor %}
  {{ entry('db') | indent(2) }}
{% if grains.os == 'Rocky' %}
  'os:Rocky':
    {% if grains.virtual %}- match:grain{% else %}- expr_form: {{ kind }}{% endif %}
{% elif grains.os == 'SUSE' %}
  '(G@os:{{ grains.os }} or web* or db*)':
    - zypper
{% else %}
  'os:Rocky':
    - tgt_type: grain
    {% if x %}
    - a
    {% else %}
    - match: pillar
    {% endif %}
{% endif %}
