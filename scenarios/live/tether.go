package live

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
)

// watchdog waits for the end of its input, then kills its process group.
const watchdog = `trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read -r _; kill -s KILL 0`

// Tether starts cmd so that neither it nor its children outlive this process,
// however that ends. kill ends them all sooner. The caller must call it, as
// often as it likes, and must still Wait for cmd.
//
// A process that is sent SIGKILL cleans nothing up, but the kernel closes its
// pipes. So a shell leads a new process group and reads a pipe that only we
// hold open, and cmd joins that group. Linux's parent-death signal would miss
// grandchildren, and macOS has none. Only a process that moves itself to
// another group, as a daemon does, escapes.
func Tether(cmd *exec.Cmd) (kill func(), err error) {
	leader := exec.Command("/bin/sh", "-c", watchdog)
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = leader.StdinPipe(); err == nil { // leader keeps our end open until Wait
		err = leader.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a watchdog: %w", err)
	}
	group := leader.Process.Pid
	kill = sync.OnceFunc(func() {
		// The leader is not yet reaped, so the group's number is still ours.
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = leader.Wait()
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
