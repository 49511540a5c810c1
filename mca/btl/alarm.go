package btl

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// alarm wakes a goroutine at the same moments in every rank. Ranks that go in step then
// lose their cores together, where each would otherwise hold all the others up.
//
// Go's own timers will not do. An idle thread waits for one in whole milliseconds, and so
// wakes twice, at no fixed moment.
type alarm struct {
	file    *os.File
	conn    syscall.RawConn
	delay   time.Duration
	set     func(fd uintptr) // a.start, bound once
	count   [8]byte
	delayed bool // the last wait ended late
}

// A program that keeps every thread busy runs Go's timers sooner than it notices a
// descriptor. For such a one a timer follows, after alarmGrace.
const alarmGrace = time.Millisecond

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create a timer descriptor: %w", err)
	}
	a := &alarm{file: os.NewFile(uintptr(fd), "btl alarm")}
	a.set = a.start
	a.conn, err = a.file.SyscallConn()
	return a, err
}

func (a *alarm) start(fd uintptr) {
	_ = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(a.delay))}, nil) // The arguments are valid.
}

// wait takes about an interval, and returns by how much it has overslept. Busy says that
// no thread may be idle. It is not ok once the alarm is closed.
func (a *alarm) wait(interval time.Duration, busy bool) (late time.Duration, ok bool) {
	now := time.Now()
	a.delay = now.Add(interval).Round(interval).Sub(now)
	var backstop time.Time
	if busy || a.delayed {
		backstop = now.Add(a.delay + alarmGrace)
	}
	_, _ = a.conn.Control(a.set), a.file.SetReadDeadline(backstop) // If these fail, so does the read.
	_, err := a.file.Read(a.count[:])
	late = time.Since(now) - a.delay
	a.delayed = late >= alarmGrace
	return late, err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// close ends the wait. Any goroutine may call it.
func (a *alarm) close() error {
	if a == nil {
		return nil
	}
	return a.file.Close()
}
