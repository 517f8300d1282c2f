{% import_yaml "absent.yaml" as defaults %}
{% do salt.saltutil.runner('manage.up', tgt='role:db', tgt_type='grain') %}
{% do salt.saltutil.runner('manage.down', arg=[False, 'role:db', 'grain']) %}
{% do salt.saltutil.runner('manage.up', tgt='role:db', kwarg=options) %}
{% do salt.saltutil.runner('site.rename', match='old*') %}
{% profile as 'copy' %}
/usr/local/bin/plain:
  file.managed:
    - source: salt://files/plain.txt
    - user: {{ defaults.user | shout | yaml_dquote }}
{% endprofile %}
