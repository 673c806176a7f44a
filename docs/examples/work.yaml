# A week of work for the cluster in site/. The administrator's guide prices new nodes with it.
workload:
  seed: 1
  rate: 5/h
  duration: 7d
  users: [ana, bo, di, ed, flo, gus, hal]
  mix:
    - {weight: 3, name: train, queue: gpu, slots: 8, req: "rusage[mem=64G/host,gpu=2/host] span[hosts=1]", time: 6h, runtime: {exponential: 3h}}
    - {weight: 5, name: solve, queue: batch, slots: 16, req: "rusage[mem=32G/host] span[hosts=1]", time: 4h, runtime: {exponential: 2h}}
