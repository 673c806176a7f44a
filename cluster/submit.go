package cluster

// SubmitRules are what a site's sbatch or bsub checks and fills in. They bear
// on new jobs only, and the allocator never reads them.
type SubmitRules struct {
	MaxArraySize   int      // Slurm: every index is below it. LSF: the most elements. 0: any
	ListedAccounts bool     // an account that is not among the cluster's is refused
	QOS            []string // if there are any, another QOS is refused
	Updates        []string // Slurm: the keys for amounts by GPU that scontrol update can change in this release
	DefaultQueues  []string // LSF: a job that names none goes to the first that takes it
	DefaultAccount string   // LSF: the project of a job that names none
	LastOfName     bool     // LSF: a condition on a name is about the last job of that name
}
