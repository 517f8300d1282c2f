/etc/hosts:
  file.line:
    - match: localhost
    - content: '127.0.0.1 localhost'
    - mode: replace

/srv/reactor/example.sls:
  file.managed:
    - contents: |
        {% raw %}
        run:
          local.test.ping:
            - tgt: {{ data['id'] }}
            - expr_form: list
        {% endraw %}

accept:
  wheel.key.accept:
    - match: {{ data['id'] }}

keys:
  salt.wheel:
    - name: key.delete
    - match: old*

edit:
  local.file.line:
    - tgt: 'role|db'
    - tgt_type: grain
    - delimiter: '|'
    - args:
      - match: localhost

listed:
  salt.state:
    - tgt:
      {% for id in ids %}
      - {{ id }}
      {% endfor %}
    - tgt_type: list

peers: {{ salt['mine.get']('G@role:db and I@env:prod', 'x', tgt_type='Compound') }}
groups: {{ salt['publish.publish']('webs', 'test.ping', None, 'node') }}

joined:
  salt.state:
    - tgt: {% for r in roles %}G@role:{{ r }}{% if not loop.last %} or {% endif %}{% endfor %}
    - tgt_type: compound

either:
  salt.state:
    {% if by_role %}
    - tgt: role:db
    - tgt_type: grain
    {% endif %}
    {% if not by_role %}
    - tgt: db*
    {% endif %}
