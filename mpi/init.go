package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gomca/gomca/internal/cores"
	"github.com/gomca/gomca/internal/osc"
	"github.com/gomca/gomca/internal/pml"
	"github.com/gomca/gomca/mca"
	_ "github.com/gomca/gomca/mca/all" // The components to choose from.
	"github.com/gomca/gomca/mca/btl"
	"github.com/gomca/gomca/mca/coll"
	"github.com/gomca/gomca/mca/msgbuf"
	"github.com/gomca/gomca/mca/pmi"
)

// Main joins the job, calls run, and closes the communicator. If any of that
// fails or run panics, it prints the cause and ends the whole job with a
// non-zero status.
func Main(run func(ctx context.Context, world *Comm) error) {
	ctx, j := context.Background(), &job{}
	defer func() {
		if cause := recover(); cause != nil {
			j.abort(2, fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
		}
	}()
	err := j.open(ctx)
	if err == nil {
		err = run(ctx, j.world)
	} else if j.launcher != nil && j.launcher.Rank() != 0 {
		time.Sleep(time.Second) // Rank 0 has mostly heard of it, and says it once for all.
	}
	if err == nil && !j.closed.Load() {
		err = j.world.Close()
	}
	if errors.As(err, new(*PeerError)) && j.launcher != nil && !j.launcher.Supervised() {
		time.Sleep(launcherGrace)
	}
	if err != nil {
		j.abort(1, err.Error())
	}
}

// launcherGrace is the launcher's time to end the job with the status of a lost rank, and
// to say how that ended, before a rank that merely misses it aborts.
const launcherGrace = 500 * time.Millisecond

// Init joins the job and returns the communicator of all its ranks, which the
// program must close. Every rank must call it, once.
func Init(ctx context.Context, opts ...Option) (*Comm, error) {
	j := &job{}
	for _, opt := range opts {
		opt(j)
	}
	if err := j.open(ctx); err != nil {
		return nil, errors.Join(err, j.release())
	}
	return j.world, nil
}

// Option configures [Init].
type Option func(*job)

// Set gives an MCA parameter a value that only the administrator's override file
// outranks.
func Set(name, value string) Option {
	return WithMCA(mca.Set(name, value))
}

// WithMCA passes options to the registry that Init makes: the program's own
// --mca flags, files or viper, for instance.
func WithMCA(opts ...mca.Option) Option {
	return func(j *job) { j.options = append(j.options, opts...) }
}

// WithWireUp joins the job through the given client, in place of the launcher's.
// Closing the communicator closes it.
func WithWireUp(client *pmi.Client) Option {
	return func(j *job) { j.launcher = client }
}

// job is what the communicators of one Init share.
type job struct {
	options  []mca.Option
	registry *mca.Registry
	settings *settings
	launcher *pmi.Client
	engine   *pml.Engine
	windows  *osc.Engine
	world    *Comm
	comms    communicators
	unwatch  func() // ends the handling of SIGQUIT
	joined   atomic.Bool
	closed   atomic.Bool
}

type settings struct {
	report      *mca.Param[bool]
	joinTimeout *mca.Param[time.Duration]
}

var parameters = mca.NewGroup("mpi", func(p *mca.Params) *settings {
	return &settings{
		report: p.Bool("report", false,
			"At the end, print each pair's transport and traffic, and each rank's time spent waiting",
			mca.Level(1), mca.MustAgree()),
		joinTimeout: p.Duration("join_timeout", 5*time.Minute,
			"How long to wait for the other ranks to start, or 0 for ever; no limit by default under mcarun, which sees them end",
			mca.Level(2), mca.Range(0, 365*24*time.Hour)),
	}
})

func (j *job) open(ctx context.Context) (err error) {
	cores.AddSpare()
	ownsProcess := j.launcher == nil
	if j.registry, err = mca.New(j.options...); err == nil && ownsProcess {
		j.launcher, err = pmi.Open(ctx, j.registry)
	}
	if err != nil {
		j.withdraw(ctx, err)
		return err
	}
	// A bad setting fails the next step too, which tells the other ranks.
	j.settings, err = parameters.Get(j.registry)
	if ownsProcess {
		j.unwatch = j.explainOnQuit()
	}
	config := btl.Config{Rank: j.launcher.Rank(), Size: j.launcher.Size(), Exchange: j.exchange, Setup: j.setup}
	if j.engine, err = pml.Open(ctx, j.registry, config, err == nil && j.settings.report.Get()); err != nil {
		return err
	}
	if j.comms.stack, err = coll.Select(ctx, j.registry); err != nil {
		return err
	}
	j.world = j.newComm(j.engine.World(), "the world communicator", coll.Lasting)
	j.joined.Store(true)
	j.announce(j.engine.Endpoint().Notices()...)
	return nil
}

// exchange is a step of the wire-up. It has a time limit because hydra and srun
// let the job run on when a rank has exited before joining.
func (j *job) exchange(ctx context.Context, mine *msgbuf.Buffer) ([]*msgbuf.Buffer, error) {
	if s := j.settings; s != nil && s.joinTimeout.Get() > 0 && (s.joinTimeout.IsSet() || !j.launcher.Supervised()) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.joinTimeout.Get(), fmt.Errorf(
			"not every rank has joined the job within %v; one may have exited before it called Init, or else raise %s",
			s.joinTimeout.Get(), s.joinTimeout.Name()))
		defer cancel()
	}
	return j.launcher.Allgather(ctx, mine)
}

// withdraw tells the other ranks that this one cannot use its settings, reaching
// them with none. Under some launchers they would wait for ever.
func (j *job) withdraw(ctx context.Context, cause error) {
	if j.launcher == nil {
		if defaults, err := mca.New(mca.Isolated()); err == nil {
			j.launcher, _ = pmi.Open(ctx, defaults) // Failing that, there is nobody to tell.
		}
	}
	if j.launcher != nil {
		btl.Exchange(j.exchange).Withdraw(ctx, cause)
	}
}

// setup registers the handlers of frames other than those of messages.
func (j *job) setup(ep *btl.Endpoint) {
	j.windows = osc.New(ep, func(ctx context.Context, ev *btl.Event) error { return j.engine.WaitLocked(ctx, ev) })
}

// announce has rank 0 print what the user should know, for the whole job.
func (j *job) announce(notices ...string) {
	if j.launcher.Rank() != 0 {
		return
	}
	for _, n := range j.registry.Notices() {
		fmt.Fprintln(os.Stderr, "gomca:", n)
	}
	for _, n := range notices {
		fmt.Fprintln(os.Stderr, "gomca:", n)
	}
}

// close leaves the job, once every rank is ready to.
func (j *job) close() error {
	if j.closed.Swap(true) {
		return ErrClosed
	}
	ctx := context.Background()
	err := j.meetToClose()
	if err == nil && j.settings.report.Get() {
		err = j.report(ctx)
	}
	if err == nil {
		err = j.engine.Endpoint().Close(ctx)
	}
	j.announce()
	// Without a farewell, the launcher takes the job for failed. It comes before
	// the release, which ends the plugin that it may have to go through.
	if err == nil {
		err = j.launcher.Close()
	}
	return errors.Join(err, j.release())
}

// lingerTime is how long a rank that has failed tries to deliver what it sent.
const lingerTime = time.Second

// release frees what the job holds, without waiting for other ranks.
func (j *job) release() (err error) {
	if j.unwatch != nil {
		j.unwatch()
	}
	if j.engine != nil {
		ctx, cancel := context.WithTimeout(context.Background(), lingerTime)
		defer cancel()
		j.comms.stop(ctx)
		_ = j.engine.Endpoint().Close(ctx) // It is closed already, or there is an earlier error.
		j.comms.stop(context.Background())
		j.windows.Release()
	}
	if j.registry != nil {
		err = j.registry.Close()
	}
	return err
}

// abort ends the whole job.
func (j *job) abort(status int, reason string) {
	if j.launcher == nil {
		fmt.Fprintln(os.Stderr, reason)
		os.Exit(status)
	}
	j.launcher.Abort(status, fmt.Sprintf("rank %d: %s", j.launcher.Rank(), reason))
}
