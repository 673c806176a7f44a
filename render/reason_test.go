package render

import (
	"testing"

	"github.com/whypend/whypend/trace"
)

// A kind that is given no words of its own would be told in those of another kind of its topic.
func TestEveryKindOfReasonHasANameAndWordsOfItsOwn(t *testing.T) {
	kinds := map[string]trace.ReasonKind{}
	for i, name := range trace.ReasonNames()[1:] {
		kind := trace.ReasonKind(i + 1)
		words := Reason(trace.Reason{Kind: kind, Resource: "gpu", Need: 3, Free: 2, Max: 4, By: "it", Detail: "so"}, 0)
		if other, taken := kinds[words]; name == "" || words == "" || taken {
			t.Errorf("kind %d is named %q and worded %q, as %q is", kind, name, words, other)
		}
		kinds[words] = kind
	}
}

func TestReasons(t *testing.T) {
	const gib = 1 << 30
	for _, tc := range []struct {
		reason trace.Reason
		hosts  int
		want   string
	}{
		{trace.Reason{Kind: trace.Short, Resource: "mem", Size: true, Need: 64 * gib, Free: 48 * gib}, 2, "mem: needs 64G, at most 48G free"},
		{trace.Reason{Kind: trace.Short, Resource: "gpu", Need: 2}, 2, "gpu: needs 2, 0 free"},
		{trace.Reason{Kind: trace.Short, Resource: "mem", Size: true, Need: 64*gib + 1<<20, Free: 64 * gib}, 1, "mem: needs 65537M, 64G free"},
		{trace.Reason{Kind: trace.Promised, By: "7", At: 3600}, 1, "kept for job 7, promised a start at 1h"},
		{trace.Reason{Kind: trace.Mismatch, By: "model==a100", Resource: "model"}, 12, "model==a100, but they have no model"},
	} {
		if got := ownWords().reasonOver(tc.reason, tc.hosts, 0); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}
