package scenarios

import "github.com/whypend/whypend/cluster"

var submitRuleKeys = newTable("submit", cluster.SubmitRules{},
	field("max_array_size", "sbatch wants every index below this, and bsub no more elements. Default: any.", countCodec,
		func(s *cluster.SubmitRules) *int { return &s.MaxArraySize }),
	field("listed_accounts", "sbatch refuses an account that the scenario does not list.", flagCodec,
		func(s *cluster.SubmitRules) *bool { return &s.ListedAccounts }),
	field("qos", "The QOS names that sbatch takes. Default: any.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.QOS }),
	field("updates", "Which of MemPerTres, TresPerTask and CpusPerTres scontrol update can change here.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.Updates }),
	field("default_queues", "bsub without -q chooses the first of these that takes the job.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.DefaultQueues }),
	field("default_account", "The project of bsub without -P.", nameCodec,
		func(s *cluster.SubmitRules) *string { return &s.DefaultAccount }),
	field("last_of_name", "A name in bsub -w is the last job of that name, not every one.", flagCodec,
		func(s *cluster.SubmitRules) *bool { return &s.LastOfName }),
)
