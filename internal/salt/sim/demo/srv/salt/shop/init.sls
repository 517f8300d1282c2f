shop:
  pkg.installed:
    - version: {{ pillar['shop']['release'] }}
  service.running:
    - watch:
      - pkg: shop
      - file: /etc/shop/shop.env

/etc/shop/shop.env:
  file.managed:
    - source: salt://shop/files/shop.env
    - template: jinja
    - require:
      - pkg: shop

warm-the-cache:
  cmd.run:
    - name: echo warmed 1250 pages
    - onchanges:
      - service: shop
