base:
  '*':
    - site
  'env:prod':
    - match: grain
    - monitoring
  'db*':
    - postgres
