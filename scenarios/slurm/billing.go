package slurm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// readBilling gives each partition its TRESBillingWeights. The resources must be known by then.
func (r *reader) readBilling() {
	for p, queue := range r.listedQueues() {
		queue.Billing = r.billingOf(p)
	}
}

func (r *reader) billingOf(p *record.Record) (billing cluster.Billing) {
	for _, item := range values.List(p.Get("TRESBillingWeights")) {
		tres, text, _ := strings.Cut(item, "=")
		resource, known := r.site.ResourceOfTRES(strings.ToLower(tres))
		perUnit, err := parseWeight(text, resource == cluster.MemName)
		switch {
		case err != nil || resource == cluster.LimitHosts && perUnit > 0:
			r.gap("the billing weight %.60s of partition %s is left out", item, p.Name())
		case known && resource != cluster.LimitHosts && resource != cluster.LimitBilling:
			billing.Weights = append(billing.Weights, cluster.Weight{Resource: resource, PerUnit: perUnit})
		}
	}
	billing.Largest = len(billing.Weights) > 0 && r.settingHas("PriorityFlags", "max_tres")
	return billing
}

// parseWeight reads a weight such as 2.0 or 0.25G, which is 0.25 for each GiB.
// Slurm counts memory in MiB, and whypend weighs it by the GiB.
func parseWeight(text string, memory bool) (float64, error) {
	number := strings.TrimRight(text, "KMGTPkmgtp")
	weight, err := strconv.ParseFloat(number, 64)
	if err != nil || len(text) > len(number)+1 || math.IsNaN(weight) || weight < 0 || weight > cluster.MaxTime {
		return 0, errors.New("expected a weight such as 0.25G")
	}
	per, counted := 0, 0 // as powers of 1024
	if memory {
		per, counted = 2, 3
	}
	if suffix := strings.ToUpper(text[len(number):]); suffix != "" {
		per = 1 + strings.Index("KMGTP", suffix)
	}
	return math.Ldexp(weight, 10*(counted-per)), nil
}
