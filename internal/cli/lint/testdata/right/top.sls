{% set text %}
  not: [yaml
{% endset %}
{% load_yaml as data %}
- tgt_type: grain
{% endload %}
base: &all
  '*': [core]
  'N@webs and not G@os:Debian': [other]
  webs: [match: nodegroup, nginx]
  'key:value': [match: data, stored]
  '%cluster': [match: range, ranged]
  'os:Rocky': &el
    - match: grain
    - order: 1
    - selinux
  'os:Alma': *el
  '{{ grains.id }}': [own]
  'web* {{ more }}': [extended]
  'S@{{ net }} and ( E@{{ a }}\d or P@os:({{ b }}|c) )': [near]
  'role:db':
    {{ by_grain() }}
    - postgres
  'odd:id': [strange]  # saltgate: ignore
{% if a %}
  'db*': [one]
{% endif %}
{% if not a %}
  'db*': [two]
{% endif %}
{# 'os:SUSE': [tgt_type: grain] #}
# 'os:SUSE': [tgt_type: grain]
dev:
  <<: *all
  '*': [debug]
