// Package phrase holds wording that traces and answers share.
package phrase

// Awaited completes "it waits for ...". The condition is one of cluster.ConditionNames.
func Awaited(job, condition string) string {
	if condition == "singleton" {
		return "its user's earlier jobs of the same name to end"
	}
	if event := map[string]string{"ok": "succeed", "any": "end", "notok": "fail", "start": "start"}[condition]; event != "" {
		return "job " + job + " to " + event
	}
	return "another job"
}
