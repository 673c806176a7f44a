# An empty cluster of unlike hosts, for decisions.wp.
version: 1
name: decisions
policy: {backfill: greedy}
hosts:
  - {name: a1, slots: 8, mem: 32G, attrs: {rack: a, ssd: true}}
  - {name: a2, slots: 4, mem: 64G, attrs: {rack: a}}
  - {name: "b[1-2]", slots: 16, mem: 64G, attrs: {rack: b}}
queues:
  - {name: low, hosts: all}
  - {name: high, hosts: all, priority: 10, max_hosts: 2, max_time: 2h}
limits:
  - {name: few-on-a-host, per: host, user: cy, max: {slots: 6}}
