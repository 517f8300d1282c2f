monitoring:
  enabled: true
