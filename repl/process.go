package repl

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/user"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/whypend/whypend/repl/extender"
	"github.com/whypend/whypend/repl/internal/config"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios/source"
)

// The exit codes. A signal's is exitSignal plus its number, as in a shell.
const (
	exitDone    = 0
	exitDiffers = 1
	exitError   = 2
	exitSignal  = 128
)

// Main runs whypend on the process's standard streams, and returns its exit
// code. Of the signals, SIGINT pauses, SIGUSR2 shows the work in flight, and any
// other makes it return at once, with the terminal as it was found.
func Main(args []string, signals <-chan os.Signal) int {
	s := newShell(os.Stdout, os.Stderr)
	s.user, s.screen = loginName(), findScreen()
	s.config = sync.OnceValues(config.Load)
	var start startup
	run, err := s.readCommandLine(args, &start)
	if err != nil {
		return exitCode(s.report(err))
	}
	s.source = start.source
	if s.loadOptions, err = start.load.options(""); err != nil {
		return exitCode(s.report(err))
	}
	if s.workers, err = newWorkers(cmp.Or(start.workers, runtime.GOMAXPROCS(0))); err != nil {
		return exitCode(s.report(err))
	}
	defer s.workers.pool.Close()
	if start.extender != "" {
		filter, err := extender.Start(start.extender)
		if err != nil {
			return exitCode(s.report(err))
		}
		defer filter.Close()
		s.filter = filter
	}
	if s.screen.prompts {
		if s.modes.found, err = term.GetState(syscall.Stdin); err != nil {
			return exitCode(s.report(err))
		}
		defer s.modes.restoreForGood()
	}
	defer s.workers.leaving.Store(true)
	done := make(chan error, 1)
	go func() { done <- s.report(run()) }()
	return s.awaitExit(done, signals)
}

// readCommandLine returns a function that does what the command line asks for.
func (s *Shell) readCommandLine(args []string, start *startup) (run func() error, err error) {
	flags := globalFlags(&s.settings, start)
	flags.SetInterspersed(false)
	whose := flags.StringP("user", "u", "", "") // "whypend -u ana" is "whypend why -u ana"
	if err := parseFlags(flags, args); err != nil {
		s.settings.json = slices.Contains(args, "--json")
		return nil, err
	}
	words, inherited := flags.Args(), s.settings
	if flags.Changed("user") {
		switch row, _ := lookUp(s.table, words); {
		case row == nil:
			words = slices.Concat([]string{"why"}, words, []string{"--user", *whose})
		case row.rawArgs || row.mixedArgs: // sbatch and plan would pass the flag on to the job's script
			s.user = *whose
		default:
			words = append(words, "--user", *whose)
		}
	}
	switch {
	case len(words) > 0 && words[0] == completeRequest:
		return func() error { return s.completeForShell(words[1:]) }, nil
	case inherited.help || inherited.version:
		if len(words) == 0 || inherited.version {
			words, inherited.help = []string{"help"}, false
		}
	case len(words) == 0 && start.line != nil:
		return func() error { return s.executeLine(*start.line) }, nil
	case len(words) == 0 && term.IsTerminal(syscall.Stdin):
		s.screen.prompts = true
		return s.prompt, nil
	case len(words) == 0:
		return s.executeInput, nil
	}
	return s.readCommand(words, inherited, start)
}

// readCommand is readCommandLine for the words of one command, or of a job's name.
func (s *Shell) readCommand(words []string, inherited settings, start *startup) (run func() error, err error) {
	r, err := parse(s.table, words, inherited, start)
	if r.row == nil && start.line == nil && len(nextWords(s.table, words[0])) == 0 {
		unknownCommand := &failure{r.name(), r.json, err}
		named, badFlag := parse(s.table, append([]string{"why"}, words...), inherited, start)
		if badFlag == nil && len(named.args) == 1 && named.row.name == "why" {
			return func() error { return s.whyByName(named, unknownCommand) }, nil
		}
	}
	switch {
	case err != nil || start.line == nil || r.row.group == groupShell:
	case r.row.direct:
		s.sayWarnings([]string{"the commands of -c are not run beside " + r.row.name})
	default:
		err = errors.New("give either -c or a command; the commands of -c go in one pair of quotes")
	}
	if err != nil {
		return nil, &failure{r.name(), r.json, err}
	}
	if s.listsOnly = r.row.listsOnly; r.row.rawArgs {
		r.args = append(r.args, scriptOnInput(r)...)
		return func() error { return s.submitAndAnswer(r) }, nil
	}
	return func() error { return s.execute(r) }, nil
}

// whyByName answers "whypend NAME". Unless a job has that name, the word is an unknown command.
func (s *Shell) whyByName(r request, unknownCommand error) error {
	if name, _ := s.defaultSource(false); s.source == "" && name == demoSource {
		return unknownCommand
	}
	err := s.execute(r)
	if _, isUnknown := errors.AsType[jobname.UnknownName](err); isUnknown || s.timeline == nil && !errors.Is(err, errInterrupted) {
		return unknownCommand
	}
	return err
}

// scriptOnInput returns the words that name standard input as the job script,
// if that is where it is: "whypend bsub < FILE".
func scriptOnInput(r request) []string {
	const input = "/dev/stdin"
	words, directive := []string{input}, "#SBATCH"
	if r.row.name == "bsub" {
		words, directive = []string{"<", input}, "#BSUB"
	}
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		// Reading at an offset leaves the input to a shell loop that it may belong to.
		head, _ := io.ReadAll(io.NewSectionReader(os.Stdin, 0, 1<<20))
		if file, err := source.New(input, head); err == nil && bytes.Contains(file.Text, []byte(directive)) {
			return words
		}
	case info.Mode()&os.ModeNamedPipe != 0 && len(r.args) == 0:
		return words
	}
	return nil
}

// awaitExit handles signals until the commands are done, and returns the exit code.
func (s *Shell) awaitExit(done <-chan error, signals <-chan os.Signal) int {
	var deadline <-chan time.Time
	for {
		select {
		case err := <-done:
			return exitCode(err)
		case <-deadline:
			return exitCode(errInterrupted)
		case signal := <-signals:
			switch {
			case signal == syscall.SIGUSR2:
				go s.showWork() // standard error may block
			case signal != syscall.SIGINT:
				number, _ := signal.(syscall.Signal)
				return exitSignal + int(number)
			case !s.screen.prompts && !s.workers.waiting.Load():
				return exitCode(errInterrupted)
			default:
				select {
				case s.workers.interrupts <- struct{}{}:
				default:
				}
				if !s.screen.prompts { // if the command has ended just now, nobody takes the interrupt
					deadline = time.After(2 * pauseGrace)
				}
			}
		}
	}
}

func exitCode(err error) int {
	switch {
	case err == nil || errors.Is(err, errQuit):
		return exitDone
	case errors.Is(err, errDiffers):
		return exitDiffers
	case errors.Is(err, errInterrupted):
		return exitSignal + int(syscall.SIGINT)
	}
	return exitError
}

func loginName() string {
	if name := os.Getenv("USER"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return defaultUser
}

// submitAndAnswer follows a submission on the command line with why, since the
// job is gone once the process ends. In JSON it does not: one command prints one object.
func (s *Shell) submitAndAnswer(r request) error {
	if r.json {
		return s.execute(r)
	}
	if err := s.readSource(r.settings, &s.heldWarnings); err != nil {
		return err
	}
	if err := s.execute(r); err != nil {
		return err
	}
	return s.executeWords([]string{"why", "last"})
}
