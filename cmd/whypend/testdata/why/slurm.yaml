# A saved Slurm capture. Jobs 11 to 20 each call for another scontrol line.
version: 1
origin: {scheduler: slurm, epoch: "2026-03-02T09:00:00", gaps: ["the capture has no licenses.txt"]}
policy: {backfill: greedy}
resources:
  - {name: gpu.a100, part_of: gpu}
  - {name: gpu.t4, part_of: gpu}
  - {name: solver, shared: 4}
hosts:
  - {name: "c[1-2]", slots: 32, mem: 128G, attrs: {intel: true, ib: true}}
  - {name: c3, slots: 32, mem: 512G, state: drain, reason: new firmware, attrs: {intel: true}}
  - {name: g1, slots: 32, mem: 256G, gpu: 4, gpu.a100: 4}
  - {name: g2, slots: 32, mem: 256G, gpu: 4, gpu.t4: 4}
queues:
  - {name: cpu, hosts: "c[1-3]", max_time: 1d, defaults: {req: "rusage[mem=1G/slot]"}}
  - {name: gpu, hosts: "g[1-2]"}
jobs:
  - {id: 1, user: bo, sbatch: "-N2 --ntasks-per-node=20 --mem=32G -L solver:2 -t 4:00:00", submit: -1h, start: -1h, running_on: "c[1-2]"}
  - {id: 2, user: bo, sbatch: "-p gpu --gres=gpu:a100:2 -t 6:00:00", submit: -1h, start: -1h, running_on: g1}
  - {id: 11, user: ana, sbatch: "-N2 --ntasks-per-node=16 -t 60", submit: -9m, notes: {reason: Resources, estimate: 3h}}
  - {id: 12, user: ana, sbatch: "-p gpu --gres=gpu:a100:4 -t 60", submit: -9m, notes: {reason: Priority, estimate: 9h}}
  - {id: 13, user: ana, sbatch: "--mem=200G -t 60", submit: -9m, notes: {reason: ReqNodeNotAvail}}
  - {id: 14, user: ana, sbatch: "-t 2-0", submit: -9m, notes: {reason: PartitionTimeLimit}}
  - {id: 15, user: ana, sbatch: "-L solver:3 -t 60", submit: -9m, notes: {reason: QOSMaxJobsPerUserLimit}}
  - {id: 16, user: ana, sbatch: "-C 'intel&ibb' -t 60", submit: -9m, notes: {reason: BadConstraints}}
  - {id: 17, user: ana, sbatch: "-t 60", hold: true, submit: -9m, notes: {reason: JobHeldAdmin}}
  - {id: 18, user: ana, sbatch: "-t 60", begin: 5h, submit: -9m, notes: {reason: BeginTime, unmodelled: [--deadline]}}
  - {id: 19, user: ana, sbatch: "-t 60", array: "1-3%1", submit: -9m, notes: {reason: JobArrayTaskLimit}}
  - {id: 20, user: ana, sbatch: "-c 16 -t 60", submit: -9m, notes: {reason: Priority}}
