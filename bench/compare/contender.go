package main

import (
	"slices"
	"strconv"
	"strings"
)

// role says in which column of a comparison a contender competes.
type role string

const (
	ours     role = "gomca"
	peer     role = "peer"
	multiple role = "multiple" // a peer that was asked for MPI_THREAD_MULTIPLE
)

const (
	gomca   = "gomca"
	openMPI = "openmpi"
	mpich   = "mpich"
)

// contender is a library in one mode.
type contender struct {
	name     string
	library  string
	launcher string // the library whose launcher starts it, if not its own
	role     role
	env      []string
}

func mode(library, name, env string) contender {
	return contender{name: library + "/" + name, library: library, role: peer, env: strings.Fields(env)}
}

const (
	ob1     = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=sm,self OMPI_MCA_osc=sm "
	ompiUCX = "OMPI_MCA_pml=ucx OMPI_MCA_btl=self OMPI_MCA_osc=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any "
	// noLocal sends even a host's own traffic through MPICH's network module.
	noLocal = "MPIR_CVAR_NOLOCAL=1 "
	ucxSM   = "UCX_TLS=sm,self "
	ucxTCP  = "UCX_TLS=tcp,self "
)

// loopback keeps every library's sockets off the host's other interfaces.
var loopback = []string{"UCX_NET_DEVICES=lo", "FI_TCP_IFACE=lo", "FI_SOCKETS_IFACE=lo", "FI_PROVIDER=tcp,shm"}

var (
	gomcaDefault = contender{name: gomca, library: gomca, role: ours}
	gomcaTCP     = contender{name: gomca, library: gomca, role: ours, env: []string{"GOMCA_MCA_btl=tcp,self"}}
	gomcaMpirun  = contender{name: gomca, library: gomca, role: ours, launcher: openMPI}

	ompiDefault = mode(openMPI, "default", "")
	ompiOB1     = mode(openMPI, "ob1", ob1)
	ompiYield   = mode(openMPI, "ob1-yield", ob1+"OMPI_MCA_mpi_yield_when_idle=1")
	ompiNoCMA   = mode(openMPI, "ob1-copy", ob1+"OMPI_MCA_smsc=^cma")
	ompiOverUCX = mode(openMPI, "ucx", ompiUCX+ucxSM)
	mpichShm    = mode(mpich, "shm", "MPIR_CVAR_CH4_NETMOD=ofi")
	mpichUCX    = mode(mpich, "ucx", noLocal+ucxSM+"MPIR_CVAR_CH4_NETMOD=ucx")

	smModes = []contender{
		ompiOB1, ompiNoCMA, ompiOverUCX, mpichShm, mpichUCX,
		mode(mpich, "shm-copy", "MPIR_CVAR_CH4_NETMOD=ofi MPIR_CVAR_CH4_CMA_ENABLE=0"),
	}
	tcpModes = []contender{
		mode(openMPI, "ob1", "OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_osc=^ucx"),
		mode(openMPI, "ucx", ompiUCX+ucxTCP),
		mode(mpich, "ofi", noLocal+"MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp"),
		mode(mpich, "ucx", noLocal+ucxTCP+"MPIR_CVAR_CH4_NETMOD=ucx"),
	}
)

// threaded returns the same modes with MPI_THREAD_MULTIPLE.
func threaded(modes ...contender) []contender {
	modes = slices.Clone(modes)
	for i := range modes {
		modes[i].name += "-mt"
		modes[i].role = multiple
	}
	return modes
}

// command returns the words and the extra environment that start a job of one of
// the programs that exist both in Go and in C.
func (c contender) command(w *workshop, ranks int, bind, program string, args ...string) (argv, env []string) {
	launcher := c.launcher
	if launcher == "" {
		launcher = c.library
	}
	n := strconv.Itoa(ranks)
	switch launcher {
	case gomca:
		argv = []string{w.program(gomca, "mcarun"), "-n", n, "--bind-to", bind}
	case openMPI:
		argv = []string{w.libraries[openMPI].launcher, "--allow-run-as-root", "--oversubscribe", "-n", n, "--bind-to", bind}
	case mpich:
		argv = []string{w.libraries[mpich].launcher, "-hosts", "127.0.0.1", "-n", n, "-bind-to", bind}
	}
	if c.library == openMPI {
		env = []string{"OMPI_MCA_btl_tcp_if_include=lo"}
	}
	return slices.Concat(argv, []string{w.program(c.library, program)}, args), slices.Concat(env, loopback, c.env)
}
