{% set up = salt.saltutil.runner('manage.up', tgt='role:db', expr_form='grain') %}
{% do salt['saltutil.runner'](name='cache.grains', kwarg={'tgt': 'role:db', 'expr_form': 'grain'}) %}
{% do salt.saltutil.runner('manage.down', [], dict(tgt=role, expr_form='grain')) %}
{% do salt.saltutil.runner('cache.pillar', arg=['role:db', 'expr_form=grain']) %}
{% do salt.saltutil.runner('manage.up', arg=['role:db', 'grains']) %}
{% do salt.saltutil.runner('site.drain', tgt='role:db', **{'expr_form': 'grain'}) %}
{% do salt.saltutil.runner('manage.up', tgt='role:db') %}
{% do salt.get('publish.runner')('manage.up', arg='expr_form=grain') %}
{% do salt.saltutil.cmd('role:db', 'test.ping', expr_form='grain') %}
{% do salt.match.filter_by({'role:db': 1}, expr_form='grain') %}

by_module:
  module.run:
    - saltutil.runner:
      - name: manage.up
      - kwarg: {tgt: 'role:db', expr_form: grain}

by_job:
  salt.function:
    - name: saltutil.runner
    - tgt: master
    - kwarg: {name: manage.up, tgt: 'role:db', expr_form: grain}

together:
  salt.parallel_runners:
    - runners:
        first:
          - name: manage.up
          - kwarg: {tgt: 'role:db', expr_form: grain}
