// Package pmix is the pmi component for launchers that speak PMIx: Open MPI's
// mpirun, and Slurm's "srun --mpi=pmix".
//
// It loads libpmix 4 or later, and only in a process that such a launcher
// started. Close waits for all ranks, since a rank that leaves early can take
// its values with it. A call whose context ends goes on in the library, on a
// thread of its own. If the launcher dies while the rank is in the job, the
// process exits with status 1. The build tag mcalite leaves the component out.
package pmix
