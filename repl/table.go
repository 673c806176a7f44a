package repl

import "slices"

// commands returns the table, in the order of help.
func commands() []command {
	return slices.Concat(
		loadCommands(),
		lookCommands(),
		whyCommands(),
		changeCommands(),
		timeCommands(),
		traceCommands(),
		measureCommands(),
		regressionCommands(),
		debugCommands(),
		shellCommands(),
	)
}
