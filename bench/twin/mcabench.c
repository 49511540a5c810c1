/* The C twin of cmd/mcabench: the same buffers, payloads, warm-up and loops, on
 * any MPI. It only serves the driver in ../compare.
 *
 *     mcabench --serve DIR [--thread-multiple]
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { PAGE = 4096, LINE = 64, COLD_RING = 64 << 20, THREADS = 8 };
enum { UNALIGNED = 1, REWRITE = 2, COLD = 4, ALLOC = 8 }; /* trial.Buffers */

static int rank, size, peer, sides[2];

static void die(const char *what, const char *detail) {
  fprintf(stderr, "rank %d: %s: %s\n", rank, what, detail);
  MPI_Abort(WORLD, 1);
}

static double now(void) {
  static time_t epoch;
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  if (!epoch) epoch = t.tv_sec;
  return (t.tv_sec - epoch) * 1e9 + t.tv_nsec;
}

#include "payload.h"

#include "buffers.h"

#include "operations.h"

static _Atomic uint64_t *probe;

/* Brings the ranks together, and times a cache line's round trip between two. */
static double distance(void) {
  static uint64_t count;
  enum { BATCHES = 4, TRIPS = 32 };
  MPI_Barrier(WORLD);
  if (!probe) return 0;
  double best = INFINITY;
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now();
    for (int trip = 0; trip < TRIPS; trip++, count += 2) {
      for (int spins = 1; atomic_load(probe) != count + rank; spins++)
        if (spins % 20000 == 0) sched_yield();
      atomic_store(probe, count + rank + 1);
    }
    best = fmin(best, (now() - start) / TRIPS);
  }
  return best;
}

static void sample(int driver, const struct operation *op, long bytes, int flags, long iterations) {
  block = bytes;
  lay(flags, count(op->send), count(op->recv), op->floats);
  long warm_up = iterations + 2;
  seek(turn + warm_up + iterations);
  for (int k = 0; k < count(op->send); k++) fill(pattern_of(rank, k), src + k * block, block);
  if (op->open) op->open();

  op->loop(warm_up);
  double before = distance(), start = now();
  op->loop(iterations);
  double elapsed = now() - start, after = distance();

  if (op->close) op->close();
  for (int k = 0; op->want && k < count(op->recv); k++) {
    struct pattern want = op->want(k);
    if (want.terms && !check(want, dst + k * block, block, rewrite ? turn : -1)) die(op->name, "wrong data");
  }
  dprintf(driver, "%f %f %f %f\n", elapsed, elapsed / iterations / (op->messages ? op->messages() : 1), before, after);
}

static void serve(const char *dir) {
  if (chdir(dir)) die(dir, "cannot enter it");
  if (size == 2) {
    probe = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, open("probe", O_RDWR), 0);
    if (probe == MAP_FAILED) die(dir, "cannot map the probe");
  }
  struct sockaddr_un address = {AF_UNIX, "socket"};
  int driver = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(driver, (struct sockaddr *)&address, sizeof address)) die(dir, "cannot reach the driver");
  FILE *requests = fdopen(driver, "r");
  char name[32];
  long bytes, iterations;
  int flags;
  while (fscanf(requests, "%31s %ld %d %ld %ld", name, &bytes, &flags, &iterations, &seed) == 5) {
    const struct operation *op = operations;
    while (op->name && strcmp(op->name, name)) op++;
    if (!op->name) die(name, "no such operation");
    sample(driver, op, bytes, flags, iterations);
  }
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: mcabench --serve DIR [--thread-multiple]\n", stderr);
    return 2;
  }
  int wanted = argc > 3 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, level;
  MPI_Init_thread(&argc, &argv, wanted, &level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  if (level < wanted) die("MPI_THREAD_MULTIPLE", "not provided");
  peer = size - 1 - rank;
  sides[0] = (rank + size - 1) % size, sides[1] = (rank + 1) % size;
  serve(argv[2]);
  free_window(&data);
  free_window(&words);
  MPI_Finalize();
  return 0;
}
