schedule:
  nightly:
    function: state.apply
    cron: 30 2 * * *
    splay: 600
beacons:
  diskusage:
    - /: 90%
    - interval: 300
mine_functions:
  addresses:
    mine_function: grains.get
    key: fqdn_ip4
  role:
    mine_function: grains.get
    key: role
