# No pillar defines the pager, so this file shows a render error.
/etc/monitoring/alerts.conf:
  file.managed:
    - contents: pager={{ pillar['pager'] }}
