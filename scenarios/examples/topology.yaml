# Six hosts are idle, but a job of four must lie in one rack.
# Try: why 3; trace show 3; modify job 3 segment=2; why 3
version: 1
name: topology
hosts:
  - {name: "n[1-8]", slots: 8, mem: 64G}
topology:
  blocks:
    - {name: rack1, hosts: "n[1-4]"}
    - {name: rack2, hosts: "n[5-8]"}
jobs:
  - {id: 1, user: bo, slots: 8, time: 5h, running_on: n1}
  - {id: 2, user: cy, slots: 8, time: 3h, running_on: n5}
  - {id: 3, user: ana, slots: 32, req: "span[ptile=8]", time: 2h}
