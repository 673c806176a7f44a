# Names that are misspelt, and demands that no host meets together.
version: 1
hosts:
  - {name: "c[1-2]", slots: 32, mem: 128G, attrs: {skylake: true, ib: true}}
  - {name: "g[1-2]", slots: 32, mem: 256G, gpu: 4, attrs: {icelake: true, model: a100}}
queues:
  - {name: batch}
  - {name: gpu, hosts: "g[1-2]"}
jobs:
  - {id: 1, user: ana, sbatch: "-p gpus --gres=gpu:1 -t 60"}
  - {id: 2, user: ana, sbatch: "-C skylak -t 60"}
  - {id: 3, user: ana, sbatch: "-C 'skylake&icelake' -t 60"}
  - {id: 4, user: ana, sbatch: "-C ib --gres=gpu:1 -t 60"}
  - {id: 5, user: ana, sbatch: "--gres=gpu:v100:1 -t 60"}
  - {id: 6, user: ana, sbatch: "-N5 -t 60"}
  - {id: 7, user: ana, sbatch: "-c 64 -t 60"}
  - {id: 8, user: ana, sbatch: "-L matlab:1 -t 60"}
