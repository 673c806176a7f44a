# A Slurm site with names that whypend spells otherwise than Slurm does.
version: 1
origin: {scheduler: slurm}
policy: {weight_age: 1000, max_age: 1h, weight_size: 100}
resources: [{name: ansys_flex, shared: 8}]
hosts: [{name: n1, slots: 4, mem: 8G}]
limits: [{name: licences, per: user, max: {ansys_flex: 2}, source: {kind: qos, name: normal}}]
jobs:
  - {id: 1, user: ana, slots: 3, time: 1h, running_on: n1}
  - {id: 2, user: bo, slots: 4, time: 1h, submit: -1m, notes: {reason: Resources}}
  - {id: 3, user: cy, slots: 4, time: 1h, submit: -30m, nice: 490, notes: {reason: Priority}}
  - {id: 4, user: cy, sbatch: "--licenses=ansys@flex:3 --time=10"}
  - {id: 5, user: cy, hold: true, notes: {unread: "élément 2 of its record is cut short"}}
  - {id: 6, user: cy, array: "1-2", hold: true, notes: {refused: ["there is no account x"]}}
