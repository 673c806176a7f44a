package request

import (
	"cmp"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// unit returns the bytes that a bare size in a select stands for.
func (c *Catalog) unit() int64 { return cmp.Or(max(0, c.state.Setup().LSF.Unit), 1<<20) }

const hostNameColumn = "hname"

// column gives a select expression the value of a name on each host.
func (c *Catalog) column(name string) func(host int) resreq.Value {
	hardware := c.hardware
	if name == hostNameColumn {
		return func(host int) resreq.Value { return resreq.TextValue(hardware.Host(cluster.HostID(host)).Name) }
	}
	if r := hardware.ResourceID(name); r != cluster.NoResource {
		return c.amounts(r, c.TestedAmount)
	}
	whole, isTotal := strings.CutPrefix(name, "max")
	if name == "ngpus" {
		whole, isTotal = cluster.GPUName, true
	}
	if r := hardware.ResourceID(whole); isTotal && r != cluster.NoResource && !hardware.Resources()[r].Shared {
		return c.amounts(r, hardware.Total)
	}
	return func(host int) resreq.Value { return hardware.Host(cluster.HostID(host)).Attr(name) }
}

// TestedAmount returns the amount that a resource's name stands for in a select.
func (c *Catalog) TestedAmount(r cluster.ResourceID, host cluster.HostID) int64 {
	if c.hardware.Resources()[r].Shared {
		least, _ := c.view.ClusterFree(r)
		return least
	}
	return c.view.Unbooked(r, host)
}

// amounts returns the column for a resource. A host that has none of it has no value, except for slots.
func (c *Catalog) amounts(r cluster.ResourceID, of func(cluster.ResourceID, cluster.HostID) int64) func(int) resreq.Value {
	resource := c.hardware.Resources()[r]
	return func(id int) resreq.Value {
		switch host := cluster.HostID(id); {
		case !resource.Shared && r != cluster.Slots && c.hardware.Total(r, host) == 0:
			return resreq.Value{}
		case resource.Size:
			return resreq.SizeValue(of(r, host))
		default:
			return resreq.NumberValue(float64(of(r, host)))
		}
	}
}

// A FreeTest is a conjunct of a select that looks at what is free. Unlike a
// Filter, it is judged afresh for each host.
type FreeTest struct {
	Passes   func(host int) bool
	Resource cluster.ResourceID // the first that it names
	Text     string
}

func (c *Catalog) newFreeTest(expr *resreq.Expr) (FreeTest, bool) {
	for _, name := range expr.Names() {
		if r := c.hardware.ResourceID(name); r != cluster.NoResource {
			return FreeTest{expr.Bind(c.unit(), c.column), r, expr.String()}, true
		}
	}
	return FreeTest{}, false
}
