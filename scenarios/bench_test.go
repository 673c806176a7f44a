package scenarios

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/whypend/whypend/scenarios/source"
)

// largeJSON lists n hosts one by one, a running job on each four, and n pending jobs.
func largeJSON(n int) []byte {
	var hosts, jobs []string
	for i := range n {
		hosts = append(hosts, fmt.Sprintf(`{"name": "n%06d", "slots": 64, "mem": "%dG", "gpu": 4, "attrs": {"model": "a100", "ib": true, "rack": "r%d"}}`,
			i, 256<<(i/40%3), i/40))
		jobs = append(jobs, fmt.Sprintf(`{"id": %d, "user": "u%d", "slots": 8, "req": "select[ib] rusage[mem=%dG/task] span[hosts=1]", "time": "4h"}`,
			i+1, i%200, 1+i%50))
	}
	for i := 0; i+3 < n; i += 4 {
		jobs = append(jobs, fmt.Sprintf(`{"id": %d, "user": "bo", "slots": 240, "time": "1h", "running_on": {"n%06d": 64, "n%06d": 64, "n%06d": 64, "n%06d": 48}}`,
			n+1+i, i, i+1, i+2, i+3))
	}
	return fmt.Appendf(nil, "{\"hosts\": [\n%s],\n\"jobs\": [\n%s]}\n", strings.Join(hosts, ",\n"), strings.Join(jobs, ",\n"))
}

// BenchmarkJSON sets reading and loading against a decoding that makes no sense of the file.
func BenchmarkJSON(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		text := largeJSON(n)
		path := tempFile(b, "large.json", string(text))
		run := func(name string, once func() error) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := once(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("decode-to-any", func() error { return json.Unmarshal(text, new(any)) })
		run("read", func() error {
			_, err := readScenario(source.File{Name: path, Text: text}, nil, nil)
			return err
		})
		run("load", func() error {
			_, _, err := Load(b.Context(), path, Options{})
			return err
		})
	}
}
