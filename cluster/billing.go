package cluster

// LimitBilling is the name under which a limit bounds what jobs are billed. If a
// resource is declared with this name, a limit means that resource instead.
const LimitBilling = "billing"

// Billing turns what a job holds into one number, as Slurm's TRESBillingWeights
// do. With no weights, a job is billed its slots.
type Billing struct {
	Weights []Weight
	// Largest bills only the largest of the amounts on hosts, as MAX_TRES does. Shared resources are still added.
	Largest bool
}

// A Weight is what one unit of a resource is billed. The unit of a size is a GiB.
type Weight struct {
	Resource string
	PerUnit  float64
}

// Of returns what a job is billed, rounded down, given its total of each resource.
func (b *Billing) Of(hardware *Hardware, total func(ResourceID) int64) int64 {
	if len(b.Weights) == 0 {
		return total(Slots)
	}
	var sum, largest float64
	for _, weight := range b.Weights {
		r := hardware.ResourceID(weight.Resource)
		if r == NoResource {
			continue
		}
		// The conversion keeps the product from being fused with the sum, which some processors would round differently.
		billed := float64(float64(total(r)) * weight.PerUnit)
		if hardware.resources[r].Size {
			billed /= 1 << 30
		}
		if b.Largest && !hardware.resources[r].Shared {
			largest = max(largest, billed)
		} else {
			sum += billed
		}
	}
	return int64(min(sum+largest, MaxTotal))
}

// Billed returns what the job that holds an allocation is billed.
func (s *State) Billed(a *Allocation) int64 {
	var billing Billing
	if q := s.QueueIndex(a.Queue); q >= 0 {
		billing = s.rules.Queues[q].Billing
	}
	return billing.Of(s.hardware, a.Total)
}
