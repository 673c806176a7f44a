package repl

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/pflag"

	"github.com/whypend/whypend/render"
)

const (
	tagline  = "say why a batch job waits, by simulating the scheduler on a snapshot of its cluster"
	synopsis = `    whypend [-f SOURCE] [FLAGS]                  open the prompt, or read a pipe
    whypend [-f SOURCE] [FLAGS] COMMAND [ARGS]   run one command
    whypend [-f SOURCE] [FLAGS] -c 'CMD; CMD'    run several`
	sourcesHelp = `SOURCE says where to read the cluster from:

    slurm, lsf       the live cluster
    a capture        a folder that capture wrote, or a tar or zip of one
    a text file      the saved output of scontrol
    a scenario       a .yaml, .yml or .json file that describes a cluster
    a workload log   a .swf or .swf.gz file
    example:NAME     a built-in scenario; the command examples lists them`
	conventions = sourcesHelp + `

With no -f, whypend reads the live cluster if its commands are on PATH. Otherwise it reads the source that the settings name, or else the built-in demo. It reads the source only when a command needs it. It never changes a real cluster.

JOB is a job's id, such as 7. It may be a whole array, such as 12, or one of its tasks, 12_3 or 12[3]. The word last means the job that was submitted last. A command that asks about a job also takes its name, and any id that squeue prints. "whypend JOB" is short for "whypend why JOB".

whypend says host, queue and slots where Slurm says node, partition and cpus. Most commands take either word.

Words are split as in a shell, but nothing is expanded. A semicolon separates commands, and # starts a comment.

On the command line, the flags below may also follow the command, unless that is sbatch, srun or bsub. At the prompt and in a script, --json, --color, --timeout and --exact may follow a command. They then count for that command alone.

Results go to standard output. Warnings, errors and progress go to standard error. Outside the prompt, the first error ends the run. The exit code says how it ended:

    0         all went well
    1         expect, test or trace diff found a difference, or a watched job is gone
    2         bad usage, bad input or a time-out
    128 + N   signal N ended it`
	environment = `    WHYPEND_CONFIG       the settings file, in place of /etc/whypend.yaml and your own
    NO_COLOR             turns colour off, unless --color is always
    USER                 the user that you act as, until the command set user
    XDG_STATE_HOME       the prompt's history is in whypend/history under it (default ~/.local/state)
    WHYPEND_CPUPROFILE   a file to write a CPU profile to`
)

func shellCommands() []command {
	return []command{scriptCommand(), {
		name: "help", aliases: []string{"?"}, group: groupShell, args: "[COMMAND|all]", most: 2,
		summary: "list the everyday commands or all of them, or explain one", example: "help trace show",
		complete:  func(c *completion) []string { return nextWords(c.table, strings.Join(c.args, " ")) },
		stateless: true, direct: true, run: runHelp,
	}, {
		name: "man", group: groupShell, summary: "print the manual page", detail: "To read it: whypend man | man -l -",
		stateless: true, direct: true,
		run: func(c *call) (render.Result, error) {
			page := "% WHYPEND 1\n\n# NAME\n\nwhypend - " + tagline + "\n\n" + manual(c.shell.table, "##", strings.ToUpper)
			return render.Verbatim{Content: string(md2man.Render([]byte(page)))}, nil
		},
	}, {
		name: "completion", group: groupShell, args: strings.Join(shells(), "|"), least: 1, most: 1,
		summary: "print the script that makes Tab complete in a shell",
		detail: `Put one of these in the shell's start-up file. Bash needs its bash-completion package.

    source <(whypend completion bash)
    source <(whypend completion zsh)
    whypend completion fish | source`,
		complete: completeWords(shells()...), stateless: true, direct: true, run: runCompletion,
	}, {
		name: "version", group: groupShell, summary: "print the version and the commit",
		stateless: true, direct: true, run: func(*call) (render.Result, error) { return render.Say("whypend %s", version()), nil },
	}, {
		name: "quit", aliases: []string{"exit"}, group: groupShell, summary: "leave; so does Ctrl-D",
		stateless: true, direct: true, run: func(*call) (render.Result, error) { return render.Verbatim{}, errQuit },
	}}
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(unknown version)"
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return fmt.Sprintf("%s, commit %s, %s", info.Main.Version, setting.Value, info.GoVersion)
		}
	}
	return info.Main.Version + ", " + info.GoVersion // a module's pseudo-version ends in its commit
}

func runHelp(c *call) (render.Result, error) {
	table := c.shell.table
	if len(c.args) == 0 || slices.Equal(c.args, []string{"all"}) {
		help := render.Overview{}
		if !c.shell.screen.prompts {
			help.Intro, help.Flags = "whypend: "+tagline+".\n\n"+synopsis, flagHelp(globalFlags(&settings{}, &startup{}))
		}
		if len(c.args) == 0 {
			help.Intro, help.Everyday = everyday(c.shell.screen.prompts)
		}
		for _, heading := range groups() {
			for i := range table {
				if table[i].group == heading {
					help.Commands = append(help.Commands, table[i].help())
				}
			}
		}
		return help, nil
	}
	var help render.Help
	named, _ := lookUp(table, c.args)
	for i := range table {
		if row := &table[i]; row == named || len(c.args) == 1 && strings.HasPrefix(row.name, c.args[0]+" ") {
			help.Commands = append(help.Commands, row.help())
		}
	}
	if len(help.Commands) == 0 {
		return nil, errUnknownCommand(table, c.args)
	}
	return help, nil
}

// everyday returns the help that fits one screen.
func everyday(atPrompt bool) (intro string, uses []render.FlagHelp) {
	uses = []render.FlagHelp{
		{Usage: "why", Summary: "your pending jobs: when each starts, and why"},
		{Usage: "why JOB", Summary: "one job in full, and what would start it sooner"},
		{Usage: "why -u USER, why all", Summary: "another user's pending jobs, or everyone's"},
		{Usage: "watch JOB", Summary: "follow it, and say when its start moves"},
		{Usage: "priority JOB", Summary: "its priority, beside that of the jobs ahead"},
		{Usage: "plan job.sh", Summary: "before submitting: where it would finish first"},
		{Usage: "free", Summary: "the largest jobs that would start now"},
		{Usage: "sbatch job.sh", Summary: "try a job, in the simulation only"},
		{Usage: "whatif 'cancel 7'", Summary: "who would gain and lose by a change"},
		{Usage: "jobs, nodes, limits", Summary: "look at the cluster"},
		{Usage: "overview", Summary: "the whole queue, for an administrator"},
		{Usage: "doctor", Summary: "how far to trust the answers here"},
	}
	if atPrompt {
		return "", uses
	}
	return "whypend says why a job is pending, and when it will start. It changes nothing.\n\n" +
			"    whypend JOB                 JOB is an id as squeue prints it, or a name\n" +
			"    whypend COMMAND [ARGS]      with no command, it opens a prompt",
		append(uses, render.FlagHelp{Usage: "-f SOURCE", Summary: "read a capture, a scenario or example:demo"}, render.FlagHelp{Usage: "--json", Summary: "answer in JSON"})
}

func (row *command) help() render.CommandHelp {
	return render.CommandHelp{
		Name: row.name, Aliases: row.aliases, Group: string(row.group), Args: row.args, Usage: row.usage(),
		Summary: row.summary, Detail: row.detail, Example: row.example, Flags: flagHelp(row.ownFlags()),
	}
}

func flagHelp(flags *pflag.FlagSet) (help []render.FlagHelp) {
	flags.VisitAll(func(flag *pflag.Flag) {
		usage := flagUsage(flag)
		if flag.Shorthand != "" {
			usage = "-" + flag.Shorthand + ", " + usage
		}
		_, summary := pflag.UnquoteUsage(flag)
		help = append(help, render.FlagHelp{Usage: usage, Summary: summary})
	})
	return help
}

// manual returns the reference as Markdown, with its sections at a heading level.
func manual(table []command, heading string, spell func(title string) string) string {
	var page strings.Builder
	section := func(title string) { fmt.Fprintf(&page, "%s %s\n\n", heading, spell(title)) }
	paragraph := func(text string) {
		if text == "" {
			return
		}
		for part := range strings.SplitSeq(text, "\n\n") {
			if !strings.HasPrefix(part, " ") {
				part = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(part)
			}
			page.WriteString(part + "\n\n")
		}
	}
	flags := func(list []render.FlagHelp) {
		for _, flag := range list {
			fmt.Fprintf(&page, "- `%s`: %s\n", flag.Usage, flag.Summary)
		}
		if len(list) > 0 {
			page.WriteString("\n")
		}
	}
	section("Synopsis")
	paragraph(synopsis)
	paragraph(conventions)
	section("Flags")
	flags(flagHelp(globalFlags(&settings{}, &startup{})))
	for _, title := range groups() {
		section(string(title))
		for _, row := range slices.DeleteFunc(slices.Clone(table), func(row command) bool { return row.group != title }) {
			help := row.help()
			fmt.Fprintf(&page, "%s# %s\n\n    %s\n\n", heading, help.Name, help.Usage)
			paragraph(help.Description())
			flags(help.Flags)
			if help.Example != "" {
				fmt.Fprintf(&page, "Example: `%s`\n\n", help.Example)
			}
		}
	}
	section("Environment")
	return page.String() + environment + "\n"
}

// usage returns the row's name, arguments and flags.
func (row *command) usage() string {
	usage := strings.TrimSpace(row.name + " " + row.args)
	row.ownFlags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(row.args, "--"+flag.Name) {
			usage += " [" + flagUsage(flag) + "]"
		}
	})
	return usage
}

func flagUsage(flag *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(flag)
	return strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
}
