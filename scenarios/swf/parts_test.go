package swf

import (
	"fmt"
	"testing"

	"github.com/whypend/whypend/scenarios/source"
)

func TestPartsCountOnceAndTimesAreRounded(t *testing.T) {
	line := func(id int, submit, runtime string, status int) string {
		return fmt.Sprintf("%d %s 0 %s 2 -1 -1 2 -1 -1 %d 1 1 -1 1 -1 -1 -1\n", id, submit, runtime, status)
	}
	log := line(1, "0", "60", 1) + line(1, "0", "40", 2) + line(1, "-1", "20", 3) + // the whole, and its parts
		line(2, "5", "30", 2) + line(3, "9.6", "0.2", 1) + line(2, "-1", "14.5", 4) // parts alone
	d, _, err := Read(source.File{Name: "log.swf", Text: []byte(log)})
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, job := range d.Jobs {
		got += fmt.Sprintf("%d at %d for %d; ", job.ID, job.Submit, job.Runtime)
	}
	if want := "1 at 0 for 60; 2 at 5 for 45; 3 at 10 for 1; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
