package why

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// A Trial is a job that was submitted to a copy of the cluster, and the answer about it.
type Trial struct {
	State   *cluster.State
	Job     cluster.Ref
	Answer  *explain.Answer
	Options string   // of sbatch or bsub, without the script
	Words   []string // the whole command
	Change  string   // the alternative that it tries, if any
	Owner   string   // the options that it adds for another account or QOS
	// Suggested says that the user did not ask for its queue. Losses are then what that queue's defaults take away.
	Suggested bool
	Losses    []explain.Loss
}

// Request returns what the job asks for in the first of its queues.
func (t Trial) Request() *cluster.Request { return t.State.Requests(&t.State.Job(t.Job).Spec.Ask)[0] }

// doubtsOf words, once each, what the answers about some trials are not sure of.
func doubtsOf(cases []pendingCase) (sentences []string) {
	var doubts []string
	for _, c := range cases {
		for _, doubt := range c.verdict.Doubts {
			if !slices.Contains(doubts, doubt) {
				doubts = append(doubts, doubt)
			}
		}
	}
	if len(doubts) == 0 {
		return nil
	}
	const shown = 2
	if len(doubts) > shown {
		doubts = append(doubts[:shown], "doctor lists the rest")
	}
	return []string{"Not sure of those marked (?): " + strings.TrimSuffix(strings.Join(doubts, "; "), ".") + "."}
}

func notTried(site wording.Site, queues []string) []string {
	if len(queues) == 0 {
		return nil
	}
	return []string{site.Say("Not tried, as whypend cannot tell whether you may use %s: %s.", wording.ForCount(len(queues), "it", "them"), wording.List(queues))}
}

func doubted(text string, isSure bool) string {
	if isSure {
		return text
	}
	return text + " (?)"
}
