// Package metrics writes an overview in Prometheus's text format.
//
// Labels are queues, causes, resources and reasons, and never users or jobs, so
// the number of series does not grow with the queue. Each series is always
// written, even at 0, so that an alert sees it fall.
package metrics

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
)

// Write writes the metrics of a cluster that was read at some time, which is zero if it is not known.
func Write(w io.Writer, v why.Overview, taken time.Time, hardware *cluster.Hardware) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "whypend", Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	pending := gauge("pending_jobs", "Pending jobs by cause. A job counts in each queue that it names.", "queue", "cause")
	never := gauge("never_starting_jobs", "Pending jobs that will not start unless something is changed.", "queue")
	longest := gauge("longest_wait_seconds", "The longest wait so far of a job that only the cluster holds back.", "queue")
	idle := map[string]*prometheus.GaugeVec{
		cluster.SlotsName: gauge("idle_cpus", "Free CPUs, by why no job uses them. A node counts in each of its queues.", "queue", "reason"),
		cluster.GPUName:   gauge("idle_gpus", "Free GPUs, by why no job uses them. A node counts in each of its queues.", "queue", "reason"),
	}
	for _, queue := range v.Queues {
		name := render.Clean(queue.Queue) // a label must be valid UTF-8
		for _, cause := range explain.CauseNames() {
			pending.WithLabelValues(name, cause).Set(float64(queue.Causes[cause]))
		}
		never.WithLabelValues(name).Set(float64(queue.Never))
		longest.WithLabelValues(name).Set(float64(queue.LongestWait))
		for _, reason := range study.IdleReasonNames() {
			idle[cluster.SlotsName].WithLabelValues(name, reason).Set(0)
			if hardware.Capacity(cluster.GPU) > 0 {
				idle[cluster.GPUName].WithLabelValues(name, reason).Set(0)
			}
		}
	}
	for _, room := range v.Idle {
		idle[room.Resource].WithLabelValues(render.Clean(room.Queue), room.Reason).Set(float64(room.Amount))
	}
	var saved int64
	for _, outage := range v.Offline {
		saved = max(saved, outage.Saved)
	}
	single := func(name, help string, value int64) { gauge(name, help).WithLabelValues().Set(float64(value)) }
	single("running_jobs", "Running jobs.", int64(v.Running))
	single("unsure_jobs", "Pending jobs of whose answer whypend is not sure.", int64(v.Unsure))
	single("disagreeing_jobs", "Pending jobs whose cause does not fit the scheduler's reason.", int64(len(v.Disagreements)))
	single("offline_wait_seconds", "The waiting, summed over jobs, that mending the most costly outage would save.", saved)
	if !taken.IsZero() {
		single("snapshot_timestamp_seconds", "When the cluster was read.", taken.Unix())
	}

	families, err := registry.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
