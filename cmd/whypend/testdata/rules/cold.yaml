hosts: [{name: warm, slots: 4}, {name: cold, slots: 4, ready: 10m}]
jobs:
  - {id: 11, slots: 8, req: "span[ptile=4]", time: 1h}
  - {id: 12, slots: 4, req: "span[hosts=1]", time: 1h}
