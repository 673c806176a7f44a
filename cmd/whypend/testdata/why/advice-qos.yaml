version: 1
origin: {scheduler: slurm}
hosts: [{name: "n[1-2]", slots: 16, mem: 64G}]
queues:
  - {name: batch, hosts: n1, max_time: 1d}
  - {name: urgent, hosts: n2, max_time: 4h, qos: [high, staff]}
qos: [{name: high, usage_factor: 2}, {name: staff}, {name: low}]
users: [{name: ana, qos: normal}]
associations: [{users: ana, qos: [normal, low, high]}]
jobs: [{id: 1, user: bo, slots: 16, time: 5h, running_on: n1}]
