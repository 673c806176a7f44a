# Jobs that the cluster could run, but not in the queue that they are in.
version: 1
hosts:
  - {name: "c[1-2]", slots: 32, mem: 128G}
  - {name: "g[1-2]", slots: 32, mem: 256G, gpu: 4}
queues:
  - {name: cpu, hosts: "c[1-2]", max_hosts: 1}
  - {name: gpu, hosts: "g[1-2]"}
jobs:
  - {id: 1, user: ana, sbatch: "--gres=gpu:1 -t 60"}
  - {id: 2, user: ana, sbatch: "-N2 -t 60"}
  - {id: 3, user: ana, sbatch: "-n 40 -t 60"}
  - {id: 4, user: ana, sbatch: "-w g1 -t 60"}
  - {id: 5, user: ana, sbatch: "-p gpu -n 100 -t 60"}
