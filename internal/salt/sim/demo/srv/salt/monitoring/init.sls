node-exporter:
  pkg.installed:
    - version: 1.5.0-1
  service.running:
    - require:
      - pkg: node-exporter
