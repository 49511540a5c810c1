/* The C twin of examples/heat, with its defaults and without its picture. */
#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { SIZE = 256, CHECK_EVERY = 10 };
static const double tolerance = 2e-3;
static const struct { long x, y, radius, degrees; } heaters[] = {{30, 32, 9, 100}, {72, 45, 6, 85}, {45, 76, 5, 70}};

static int rank, ranks, rows;
static double *now, *next;
static char *heated;

static int first_row(int of) { return SIZE * of / ranks; }

static void make_strip(void) {
  rows = first_row(rank + 1) - first_row(rank);
  now = calloc((rows + 2) * SIZE, sizeof *now);
  next = calloc((rows + 2) * SIZE, sizeof *next);
  heated = calloc((rows + 2) * SIZE, 1);
  for (long i = SIZE; i < (rows + 1) * SIZE; i++)
    for (int h = 0; h < 3; h++) {
      long dx = 100 * (i % SIZE) - heaters[h].x * SIZE, r = heaters[h].radius * SIZE;
      long dy = 100 * (first_row(rank) + i / SIZE - 1) - heaters[h].y * SIZE;
      if (dx * dx + dy * dy <= r * r) now[i] = next[i] = heaters[h].degrees, heated[i] = 1;
    }
}

static void exchange(void) {
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Irecv(now, SIZE, MPI_DOUBLE, above, 1, WORLD, &requests[0]);
  MPI_Irecv(now + (rows + 1) * SIZE, SIZE, MPI_DOUBLE, below, 1, WORLD, &requests[1]);
  MPI_Isend(now + SIZE, SIZE, MPI_DOUBLE, above, 1, WORLD, &requests[2]);
  MPI_Isend(now + rows * SIZE, SIZE, MPI_DOUBLE, below, 1, WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static double step(void) {
  double change = 0, *from = now, *to = next;
  for (int y = 1; y <= rows; y++)
    for (int i = y * SIZE + 1; i < (y + 1) * SIZE - 1; i++) {
      double mean = (from[i - SIZE] + from[i + SIZE] + from[i - 1] + from[i + 1]) / 4;
      if (heated[i]) mean = from[i];
      to[i] = mean;
      if (fabs(mean - from[i]) > change) change = fabs(mean - from[i]);
    }
  now = to, next = from;
  return change;
}

static uint64_t checksum(void) {
  static double plate[SIZE * SIZE];
  int counts[ranks], offsets[ranks];
  for (int r = 0; r < ranks; r++) offsets[r] = first_row(r) * SIZE, counts[r] = first_row(r + 1) * SIZE - offsets[r];
  MPI_Gatherv(now + SIZE, rows * SIZE, MPI_DOUBLE, plate, counts, offsets, MPI_DOUBLE, 0, WORLD);
  uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
  for (size_t i = 0; i < sizeof plate; i++) hash = (hash ^ ((unsigned char *)plate)[i]) * 0x100000001b3;
  return hash;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  make_strip();
  MPI_Barrier(WORLD);
  double begin = MPI_Wtime(), talking = 0, start;
  for (double change = INFINITY; change > tolerance;) {
    for (int i = 0; i < CHECK_EVERY; i++) {
      start = MPI_Wtime();
      exchange();
      talking += MPI_Wtime() - start;
      change = step();
    }
    start = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    talking += MPI_Wtime() - start;
  }
  double elapsed = MPI_Wtime() - begin;
  uint64_t hash = checksum();
  if (rank == 0) printf("checksum %016" PRIx64 "\n%.3f s, of which %.6f s in communication\n", hash, elapsed, talking);
  MPI_Finalize();
  return 0;
}
