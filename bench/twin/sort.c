/* The C twin of examples/sort, with its defaults. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { TOTAL = 4000000 };

static uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

static int order(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Returns how many of the sorted keys are below the splitter. */
static int below(const uint64_t *keys, int n, uint64_t splitter) {
  int low = 0;
  while (low < n) {
    int middle = (low + n) / 2;
    if (keys[middle] < splitter) low = middle + 1;
    else n = middle;
  }
  return low;
}

int main(int argc, char **argv) {
  int rank, ranks, n = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  uint64_t *keys = malloc((TOTAL / ranks + 1) * sizeof *keys), own[ranks], samples[ranks * ranks];
  for (int i = rank; i < TOTAL; i += ranks) keys[n++] = scramble(i);

  double begin = MPI_Wtime();
  qsort(keys, n, sizeof *keys, order);
  for (int i = 0; i < ranks; i++) own[i] = keys[(long)i * n / ranks];
  MPI_Barrier(WORLD);
  double start = MPI_Wtime();
  MPI_Allgather(own, ranks, MPI_UINT64_T, samples, ranks, MPI_UINT64_T, WORLD);
  qsort(samples, ranks * ranks, sizeof *samples, order);
  int send_counts[ranks], send_at[ranks + 1], recv_counts[ranks], recv_at[ranks + 1];
  send_at[0] = recv_at[0] = 0;
  for (int to = 0; to < ranks; to++) {
    send_at[to + 1] = to + 1 < ranks ? below(keys, n, samples[(to + 1) * ranks]) : n;
    send_counts[to] = send_at[to + 1] - send_at[to];
  }
  MPI_Alltoall(send_counts, 1, MPI_INT, recv_counts, 1, MPI_INT, WORLD);
  for (int from = 0; from < ranks; from++) recv_at[from + 1] = recv_at[from] + recv_counts[from];
  n = recv_at[ranks];
  uint64_t *sorted = malloc(n * sizeof *sorted), hash = 0;
  MPI_Alltoallv(keys, send_counts, send_at, MPI_UINT64_T, sorted, recv_counts, recv_at, MPI_UINT64_T, WORLD);
  double talking = MPI_Wtime() - start;
  qsort(sorted, n, sizeof *sorted, order);
  double elapsed = MPI_Wtime() - begin;

  for (int i = 0; i < n; i++) hash += scramble(sorted[i]);
  MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, WORLD);
  if (rank == 0) printf("checksum %016" PRIx64 "\n%.3f s, of which %.6f s in communication\n", hash, elapsed, talking);
  MPI_Finalize();
  return 0;
}
