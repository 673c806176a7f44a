# Compounds, alternatives and a range of tasks.
version: 1
hosts:
  - {name: "a[1-2]", slots: 16, mem: 64G, attrs: {model: small}}
  - {name: b1, slots: 16, mem: 512G, attrs: {model: big}}
jobs:
  - {id: 1, user: bo, slots: 16, time: 3h, running_on: b1}
  - {id: 3, user: ana, req: "8*{select[model==small]} + 1*{rusage[mem=256G/host]}", time: 1h}
  - {id: 4, user: ana, slots: 4, req: "{select[model==huge]} || {select[model==big]}", time: 1h}
  - {id: 5, user: ana, slots: 4, req: "{select[model==huge]} || {rusage[mem=1T/host]}", time: 1h}
  - {id: 6, user: ana, req: "1*{select[model==big]} + 1*{rusage[mem=256G/host]}", time: 1h}
  - {id: 7, user: ana, slots: 40-64, time: 1h}
