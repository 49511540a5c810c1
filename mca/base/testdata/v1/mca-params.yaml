# A file of the first release, which every later one must read alike.
net: ^slow
net_fast:
  limit: 1.5m
  devices: [eth0, eth1]
  retries: 010
  enable: off
  dir: /srv/café
net.fast.version: 1.10
