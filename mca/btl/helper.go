package btl

import "runtime"

// Go runs f in another goroutine, for which one that polls makes way. Locked; f is called
// with the lock held too, and may let go of it for a time.
func (e *Endpoint) Go(f func()) {
	e.countHandOver()
	e.woken++
	if idle := e.helper; idle != nil {
		e.helper = nil
		idle <- f
	} else {
		go e.help(f)
	}
}

// help stays for another job if no other goroutine does, since a new one spends
// microseconds on growing its stack.
func (e *Endpoint) help(f func()) {
	for jobs := make(chan func(), 1); f != nil; f = <-jobs {
		e.doJob(f, jobs)
	}
}

func (e *Endpoint) doJob(f func(), next chan func()) {
	e.Lock()
	defer e.Unlock() // The job may end the goroutine.
	e.woken--
	e.Poll()
	e.handOver()
	if f(); e.helper == nil && !e.closed {
		e.helper = next
	} else {
		close(next)
	}
}

// MakeWay lets this process's other goroutines and threads have the core. Locked; others
// get the lock in the meantime.
func (e *Endpoint) MakeWay() {
	e.Unlock()
	runtime.Gosched()
	schedYield()
	e.Lock()
}
