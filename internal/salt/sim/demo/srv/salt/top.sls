base:
  '*':
    - common
    - ssh
  'G@role:web or G@role:lb':
    - nginx
  'role:app':
    - match: grain
    - shop
  'db*':
    - postgres
  'role:cache':
    - match: grain
    - redis
  'I@monitoring:enabled:true':
    - monitoring
