package scenarios

import (
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// mostJobsPerSlot is Slurm's bound on OverSubscribe.
const mostJobsPerSlot = 1<<15 - 1

var jobsPerSlotCodec = whole[int](0, mostJobsPerSlot)

// countsCodec is for a number for each socket, or for each GPU.
var countsCodec = joined(scalar("whole numbers, as in 2,2", func(_ *reader, text string) (counts []int, err error) {
	for word := range strings.SplitSeq(text, ",") {
		count, err := parseWhole(strings.TrimSpace(word), 0, cluster.MaxTasks)
		if err != nil {
			return nil, err
		}
		counts = append(counts, int(count))
	}
	return counts, nil
}, func(counts []int) value {
	words := make([]string, len(counts))
	for i, count := range counts {
		words[i] = strconv.Itoa(count)
	}
	return textValue(strings.Join(words, ","))
}))
