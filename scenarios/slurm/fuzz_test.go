package slurm

import (
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/source"
)

// FuzzSubmit checks that the model accepts every job that sbatch does, and
// that its requirement can be saved and read again.
func FuzzSubmit(f *testing.F) {
	f.Add("-N2-4 --ntasks-per-node=2 -c3 --gres=gpu:a100:2 --mem=9G -t 1-2 -b 16:00", "")
	f.Add("-G4 --cpus-per-gpu=2 -C [a|b]&(c|d*2) -a 1-9:2%3 -d afterok:1?singleton : -w c[1-2] -x g1 -L solver@host", "")
	f.Add("job.sh", "#!/bin/sh\n#SBATCH -J 'a b' --hint=nomultithread # c\n#SBATCH hetjob\n#SBATCH -p gpu --gpus-per-task=1\n")
	state, _, err := cluster.New(readSite(f, nil))
	if err != nil {
		f.Fatal(err)
	}
	site := state.Setup().Site()
	f.Fuzz(func(t *testing.T, line, script string) {
		job, _, err := submit(state.Setup(), line, script)
		if err != nil {
			return
		}
		job.Elements = job.Elements[:min(len(job.Elements), 3)]
		if _, err := state.Clone().Apply(cluster.AddJob{Record: job}); err != nil {
			t.Fatal(err)
		}
		again, _, err := resreq.Parse(job.Req.String(), site)
		if err != nil || again.String() != job.Req.String() {
			t.Fatalf("%s reads back as %s, %v", job.Req, again, err)
		}
	})
}

// FuzzRead puts any text in place of one file, and checks that what reads
// still does once it is anonymized.
func FuzzRead(f *testing.F) {
	site, names := siteFolder(f, nil), Files()
	seeds := append(slices.Clone(site), source.File{Name: "partitions.json", Text: []byte(partitionsJSON)},
		source.File{Name: "nodes.json", Text: []byte(oldNodesJSON)}, source.File{Name: "nodes.json", Text: []byte(newNodesJSON)},
		source.File{Name: "jobs.json", Text: []byte(oldJobsJSON)}, source.File{Name: "jobs.json", Text: []byte(newJobsJSON)})
	for _, file := range seeds {
		f.Add(uint8(slices.Index(names, file.Name)), string(file.Text))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		name := names[int(which)%len(names)]
		folder := slices.DeleteFunc(slices.Clone(site), func(file source.File) bool { return file.Name == name || jsonName(file.Name) == name })
		folder = append(folder, source.File{Name: name, Text: []byte(text)})
		if d, _, err := ReadHistory(folder); err == nil {
			_, _, _ = cluster.New(d) // may refuse, but not panic
		}
		d, _, err := Read(folder)
		anonymous, anonymizeErr := Anonymize(folder)
		if err != nil || anonymizeErr != nil {
			return
		}
		_, _, _ = cluster.New(d)
		again, _, err := Read(anonymous)
		if err == nil && (len(again.Hosts) > len(d.Hosts) || len(again.Jobs) > len(d.Jobs)) {
			t.Fatalf("%d hosts and %d jobs became %d and %d", len(d.Hosts), len(d.Jobs), len(again.Hosts), len(again.Jobs))
		}
	})
}

func FuzzGres(f *testing.F) {
	for _, seed := range []string{"gpu", "gpu:a100:4(S:0-1),mps:200", "gres/gpu=1", "gpu(IDX:0,2-3)", "gpu:(null):1", "nic:fast(CNT:1)", "vmem:no_consume:40G"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := gres.Parse(text)
		if err != nil || strings.Contains(strings.ReplaceAll(text, "gres/gpu", ""), "gres") {
			return
		}
		again, err := gres.Parse(gres.Format(list))
		same := func(a, b gres.Gres) bool { return a.Name == b.Name && a.Model == b.Model && a.Count == b.Count }
		if err != nil || !slices.EqualFunc(list, again, same) {
			t.Fatalf("%v prints as %q, which reads as %v, %v", list, gres.Format(list), again, err)
		}
	})
}
