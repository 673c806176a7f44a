# A capture in which each pending job meets another way of not being sure.
version: 1
origin:
  scheduler: slurm
  files: [{name: nodes.txt}, {name: jobs.txt}, {name: licenses.txt, missing: true}]
  omissions:
    - {what: limits on billing are not modelled, doubts: [ready, no_room], account: science}
    - {what: the flags of a QOS are not in the capture, doubts: refused, qos: long}
    - {what: the network's topology is not modelled, doubts: ready, multi_host: true}
    - {what: the wait for a node that is powering down is not modelled, doubts: ready, hosts: c3}
    - {what: who is in AllowGroups is not known, doubts: ready, queue: spare, unsubmitted: true}
hosts:
  - {name: "c[1-3]", slots: 8}
  - {name: f1, slots: 8}
  - {name: s1, slots: 8}
accounts: [{name: science}, {name: optics, parent: science}, {name: arts}]
queues:
  - {name: cpu, hosts: "c[1-3]", max_time: 1d}
  - {name: full, hosts: f1}
  - {name: spare, hosts: s1}
  - {name: bare, hosts: []}
jobs:
  - {id: 1, user: bo, queue: full, slots: 8, time: 2h, running_on: f1}
  - {id: 2, user: ana, name: fit, account: arts, time: 1h, notes: {reason: None}}
  - {id: 3, user: ana, account: optics, time: 1h, notes: {reason: None}}
  - {id: 4, user: ana, account: optics, time: 1h, notes: {reason: AssocGrpBillingMinutes}}
  - {id: 5, user: ana, account: arts, time: 1h, notes: {reason: BurstBufferStageIn}}
  - {id: 6, user: ana, account: arts, time: 1h, submit: -2h, notes: {reason: None}}
  - {id: 7, user: ana, account: arts, queue: full, time: 1h, notes: {reason: Resources}}
  - {id: 8, user: ana, account: optics, queue: full, time: 1h, notes: {reason: AssocGrpBilling}}
  - {id: 9, user: ana, account: arts, queue: full, time: 1h, notes: {reason: QOSGrpCpuLimit}}
  - {id: 10, user: ana, account: arts, qos: long, time: 2d, notes: {reason: None}}
  - {id: 11, user: ana, account: arts, qos: long, time: 2d, notes: {reason: PartitionTimeLimit}}
  - {id: 12, user: ana, account: arts, time: 1h, after: "ok:10", notes: {reason: Dependency}}
  - {id: 13, user: ana, account: optics, time: 1h, hold: true, notes: {reason: JobHeldUser}}
  - {id: 14, user: ana, account: arts, queue: bare, time: 1h, notes: {reason: Resources}}
  - {id: 15, user: ana, account: arts, queue: spare, time: 1h, notes: {reason: None}}
