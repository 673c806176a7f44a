package repl

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/chzyer/readline"
	"golang.org/x/term"

	"github.com/whypend/whypend/render"
)

const promptText = "whypend> "

// A screen is what the Shell knows of its terminal. The zero screen is none.
type screen struct {
	terminal      bool // standard output is one
	colours       bool // and the user has not turned colour off
	showsProgress bool // standard error is one
	prompts       bool // the Shell reads its commands at the prompt
}

func findScreen() screen {
	capable := os.Getenv("TERM") != "dumb"
	terminal := term.IsTerminal(syscall.Stdout)
	return screen{
		terminal:      terminal,
		colours:       terminal && capable && os.Getenv("NO_COLOR") == "",
		showsProgress: capable && term.IsTerminal(syscall.Stderr),
	}
}

// style is called for each command, since the window may have been resized.
func (s screen) style(color string) render.Style {
	style := render.Style{Color: color == "always" || color != "never" && s.colours}
	if s.terminal {
		style.Width = terminalWidth(syscall.Stdout)
	}
	return style
}

func terminalWidth(fd int) int {
	if width, _, err := term.GetSize(fd); err == nil && width > 0 {
		return width
	}
	return 80
}

// terminalModes switches the terminal between line editing and how it was found.
type terminalModes struct {
	mutex sync.Mutex
	found *term.State
}

func (m *terminalModes) edit() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, err := readline.MakeRaw(syscall.Stdin)
	return err
}

func (m *terminalModes) restore() error { return term.Restore(syscall.Stdin, m.found) }

// restoreForGood keeps the lock, so that the prompt cannot come back while the process exits.
func (m *terminalModes) restoreForGood() {
	m.mutex.Lock()
	_ = m.restore() // a terminal that is gone has no modes
}

// prompt reads and runs lines until quit or the end of input.
func (s *Shell) prompt() error {
	display := os.Stdout
	if !s.screen.terminal {
		display = os.Stderr
	}
	editor, err := readline.NewEx(&readline.Config{
		Prompt:            promptText,
		HistoryFile:       historyFile(),
		HistoryLimit:      1000,
		HistorySearchFold: true,
		AutoComplete:      &tabKey{shell: s},
		Stdout:            display,
		FuncMakeRaw:       s.modes.edit,
		FuncExitRaw:       s.modes.restore,
		FuncIsTerminal:    func() bool { return true },
		FuncGetWidth:      func() int { return terminalWidth(syscall.Stdin) },
	})
	if err != nil {
		return err
	}
	s.greet()
	for {
		s.collectStuck()
		line, err := editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			if line == "" {
				s.say("To leave, type quit or press Ctrl-D.")
			}
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		select {
		case <-s.workers.interrupts: // it was meant for an earlier command
		default:
		}
		s.collectStuck()
		if errors.Is(s.runLine(strings.TrimPrefix(line, promptText)), errQuit) {
			return nil
		}
	}
}

func (s *Shell) greet() {
	s.chooseSource(true)
	if s.source == demoSource {
		s.say("Try \"jobs\", \"why 104\" and \"trace show 104\". \"help\" lists more.")
		return
	}
	s.say("Try \"why\", \"why JOB\" and \"why all\". \"help\" lists more.")
}

// historyFile returns where typed lines are kept, or "" if there is no such
// place. Its folder is private, since readline makes the file world-readable.
func historyFile() string {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".local", "state")
	}
	dir := filepath.Join(base, "whypend")
	if os.MkdirAll(dir, 0o700) != nil || os.Chmod(dir, 0o700) != nil {
		return ""
	}
	return filepath.Join(dir, "history")
}
