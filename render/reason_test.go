package render_test

import (
	"testing"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// A kind that is given no words of its own would be told in those of another kind of its topic.
func TestEveryKindOfReasonHasANameAndWordsOfItsOwn(t *testing.T) {
	kinds := map[string]trace.ReasonKind{}
	for i, name := range trace.ReasonNames()[1:] {
		kind := trace.ReasonKind(i + 1)
		words := render.Reason(trace.Reason{Kind: kind, Resource: "gpu", Need: 3, Free: 2, Max: 4, By: "it", Detail: "so"}, 0)
		if other, taken := kinds[words]; name == "" || words == "" || taken {
			t.Errorf("kind %d is named %q and worded %q, as %q is", kind, name, words, other)
		}
		kinds[words] = kind
	}
}
