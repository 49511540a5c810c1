/* The twins of the loops in cmd/mcabench. */

enum blocks { ONE_BLOCK, PER_RANK, PER_BURST, PER_THREAD, PER_SIDE };

struct operation {
  const char *name;
  void (*loop)(long n);
  struct pattern (*want)(int k);
  enum blocks send, recv;
  int floats;
  int (*messages)(void);
  void (*open)(void), (*close)(void);
};

static int burst(void) { return MIN(MAX((4 << 20) / MAX(block, 1), 2), 64); }
static int count(enum blocks b) { return (int[]){1, size, burst(), THREADS, 2}[b]; }
static int two(void) { return 2; }
static int two_each(void) { return 2 * THREADS; }
static int root(void) { return turn % size; }

/* LOOP(name, statements) defines a function that runs n iterations. */
#define LOOP(name, ...) \
  static void name(long n) { for (; n > 0; n--) { next(); __VA_ARGS__; } }

static void send_peer(char *buf, long length, int tag) { MPI_Send(buf, length, MPI_BYTE, peer, tag, WORLD); }
static void recv_peer(char *buf, long length, int tag) {
  MPI_Recv(buf, length, MPI_BYTE, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

LOOP(pingpong,
  if (rank < peer) send_peer(out(), block, 0), recv_peer(dst, block, 0);
  else if (rank > peer) recv_peer(dst, block, 0), send_peer(out(), block, 0))

LOOP(echo,
  if (rank < peer) send_peer(out(), block, 0), recv_peer(src, block, 0);
  else if (rank > peer) recv_peer(dst, block, 0), send_peer(dst, block, 0))

static void stream(long n) {
  MPI_Request requests[64];
  for (int length = burst(); n > 0; n--) {
    next();
    if (rank < peer) {
      char *buf = out();
      for (int k = 0; k < length; k++) MPI_Isend(buf + k * block, block, MPI_BYTE, peer, 0, WORLD, &requests[k]);
      MPI_Waitall(length, requests, MPI_STATUSES_IGNORE);
      recv_peer(NULL, 0, 1);
    } else if (rank > peer) {
      for (int k = 0; k < length; k++) MPI_Irecv(dst + k * block, block, MPI_BYTE, peer, 0, WORLD, &requests[k]);
      MPI_Waitall(length, requests, MPI_STATUSES_IGNORE);
      send_peer(NULL, 0, 1);
    }
  }
}

static void ring(long n) {
  for (int from = sides[0], to = sides[1]; n > 0; n--) {
    next();
    MPI_Sendrecv(out(), block, MPI_BYTE, to, 0, dst, block, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

/* The threads outlive a sample, since starting one costs far more than a goroutine. */
static pthread_barrier_t thread_gate;
static long thread_iterations;

static void *thread(void *arg) {
  for (long k = (long)arg;;) {
    pthread_barrier_wait(&thread_gate);
    for (long i = 0; i < 2 * thread_iterations && rank != peer; i++) {
      if ((i % 2 == 0) != (rank < peer)) {
        recv_peer(dst + k * block, block, k);
        continue;
      }
      if (rewrite) stamp(src + k * block, block, turn);
      send_peer(src + k * block, block, k);
    }
    pthread_barrier_wait(&thread_gate);
  }
  return NULL;
}

static void threads(long n) {
  if (!thread_iterations) {
    pthread_barrier_init(&thread_gate, NULL, THREADS + 1);
    for (long k = 0; k < THREADS; k++)
      if (pthread_create(&(pthread_t){0}, NULL, thread, (void *)k)) die("threads", "cannot start one");
  }
  thread_iterations = n;
  turn += n - 1;
  next();
  pthread_barrier_wait(&thread_gate);
  pthread_barrier_wait(&thread_gate);
}

LOOP(barrier, MPI_Barrier(WORLD))
LOOP(bcast, int from = root(); MPI_Bcast(rank == from ? out() : dst, block, MPI_BYTE, from, WORLD))
LOOP(reduce, MPI_Reduce(out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, root(), WORLD))
LOOP(allreduce, MPI_Allreduce(out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, WORLD))
LOOP(gather, MPI_Gather(out(), block, MPI_BYTE, dst, block, MPI_BYTE, root(), WORLD))
LOOP(scatter, int from = root(); MPI_Scatter(rank == from ? out() : NULL, block, MPI_BYTE, dst, block, MPI_BYTE, from, WORLD))
LOOP(allgather, MPI_Allgather(out(), block, MPI_BYTE, dst, block, MPI_BYTE, WORLD))
LOOP(alltoall, MPI_Alltoall(out(), block, MPI_BYTE, dst, block, MPI_BYTE, WORLD))
LOOP(reducescatter, MPI_Reduce_scatter_block(out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, WORLD))
LOOP(scan, MPI_Scan(out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, WORLD))
LOOP(exscan, MPI_Exscan(out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, WORLD))

#include "manners.h"
#include "variants.h"
#include "window.h"

static struct pattern from_peer(int k) { return only_if(peer != rank, pattern_of(peer, k)); }
static struct pattern from_lower(int k) { return only_if(peer < rank, pattern_of(peer, k)); }
static struct pattern from_higher(int k) { return only_if(peer > rank, pattern_of(peer, k)); }
static struct pattern from_neighbours(int k) { return pattern_of(sides[k], k); }
static struct pattern from_root(int k) { return only_if(rank != root(), pattern_of(root(), k)); }
static struct pattern from_each(int k) { return pattern_of(k, 0); }
static struct pattern gathered(int k) { return only_if(rank == root(), from_each(k)); }
static struct pattern scattered(int k) { return pattern_of(root(), rank + k); }
static struct pattern transposed(int k) { return pattern_of(k, rank); }
static struct pattern total(int k) { return sum_of(size, k); }
static struct pattern total_at_root(int k) { return only_if(rank == root(), total(k)); }
static struct pattern own_total(int k) { return total(rank + k); }
static struct pattern inclusive(int k) { return sum_of(rank + 1, k); }
static struct pattern exclusive(int k) { return sum_of(rank, k); }

static const struct operation operations[] = {
    {"pingpong", pingpong, from_peer, .messages = two},
    {"echo", echo, from_lower, .messages = two},
    {"stream", stream, from_lower, PER_BURST, PER_BURST, .messages = burst},
    {"ring", ring, from_neighbours},
    {"threads", threads, from_peer, PER_THREAD, PER_THREAD, .messages = two_each},
    {"halo", halo, from_neighbours, PER_SIDE, PER_SIDE},
    {"waitany", waitany, from_neighbours, PER_SIDE, PER_SIDE},
    {"anysource", anysource, from_peer, .messages = two},
    {"probe", probe_first, from_peer, .messages = two},
    {"test", test, from_peer, .messages = two},
    {"ssend", ssend, from_peer, .messages = two},
    {"strided", strided, from_peer, PER_SIDE, PER_SIDE, .floats = 1, .messages = two, .open = make_column, .close = free_column},
    {"value", value, from_peer, .floats = 1, .messages = two, .close = read_value},
    {"barrier", barrier},
    {"bcast", bcast, from_root},
    {"reduce", reduce, total_at_root, .floats = 1},
    {"allreduce", allreduce, total, .floats = 1},
    {"gather", gather, gathered, .recv = PER_RANK},
    {"scatter", scatter, scattered, .send = PER_RANK},
    {"allgather", allgather, from_each, .recv = PER_RANK},
    {"alltoall", alltoall, transposed, PER_RANK, PER_RANK},
    {"reducescatter", reducescatter, own_total, .send = PER_RANK, .floats = 1},
    {"scan", scan, inclusive, .floats = 1},
    {"exscan", exscan, exclusive, .floats = 1},
    {"ibarrier", ibarrier},
    {"ibcast", ibcast, from_root},
    {"iallreduce", iallreduce, total, .floats = 1},
    {"ialltoall", ialltoall, transposed, PER_RANK, PER_RANK},
    {"gatherv", gatherv, gathered, .recv = PER_RANK, .open = fill_counts},
    {"scatterv", scatterv, scattered, .send = PER_RANK, .open = fill_counts},
    {"allgatherv", allgatherv, from_each, .recv = PER_RANK, .open = fill_counts},
    {"alltoallv", alltoallv, transposed, PER_RANK, PER_RANK, .open = fill_counts},
    {"inplace", inplace, greatest, .floats = 1, .close = read_source},
    {"userop", userop, total, .floats = 1, .open = make_op, .close = free_op},
    {"dup", duplicate},
    {"split", split},
    {"put", put, from_lower, .floats = 1, .open = open_windows, .close = read_window},
    {"get", get, from_higher, .floats = 1, .open = open_windows},
    {"accumulate", accumulate, accumulated, .floats = 1, .open = open_windows, .close = read_window},
    {"fetchadd", fetchadd, .open = open_windows},
    {"cas", cas, .open = open_windows},
    {"notify", notify, from_peer, .floats = 1, .messages = two, .open = open_windows, .close = read_window},
    {"lock", lock, from_lower, .floats = 1, .open = leave_epoch, .close = resume_epoch},
    {"fence", fence, from_neighbours, .floats = 1, .open = first_fence, .close = last_fence},
    {NULL},
};
