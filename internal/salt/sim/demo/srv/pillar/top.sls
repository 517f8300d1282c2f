base:
  '*':
    - site
    - minion
  'env:prod':
    - match: grain
    - monitoring
  'db*':
    - postgres
