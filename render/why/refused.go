package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/scenarios/source"
)

// addRefusal completes the view of a job that the real scheduler would not have taken.
func (c pendingCase) addRefusal(v *jobView) {
	reasons := c.notes().Refused
	v.headline = fmt.Sprintf("Job %s would be refused when it is submitted.", c.id(c.answer.Job))
	v.Summary = sentence(reasons[0])
	for _, reason := range reasons[1:] {
		v.Caveats = append(v.Caveats, sentence("also: "+reason))
	}
	v.details = append(slices.Clone(v.Caveats), "Correct that and submit it again. To see how it would fare as it is, say "+
		source.Join("release", fmt.Sprint(c.job.Spec.ID))+".")
}
