/* The twin of cmd/mcabench/variants.go. */

#define AWAITED(name, start, ...) \
  LOOP(name, MPI_Request request; start(__VA_ARGS__, &request); MPI_Wait(&request, MPI_STATUS_IGNORE))

AWAITED(ibarrier, MPI_Ibarrier, WORLD)
AWAITED(ibcast, MPI_Ibcast, rank == root() ? out() : dst, block, MPI_BYTE, root(), WORLD)
AWAITED(iallreduce, MPI_Iallreduce, out(), dst, block / 8, MPI_DOUBLE, MPI_SUM, WORLD)
AWAITED(ialltoall, MPI_Ialltoall, out(), block, MPI_BYTE, dst, block, MPI_BYTE, WORLD)

static int *counts, *places;

static void fill_counts(void) {
  if (!counts && !(counts = malloc(2 * size * sizeof *counts))) die("malloc", "out of memory");
  places = counts + size;
  for (int k = 0; k < size; k++) counts[k] = block, places[k] = k * block;
}

LOOP(gatherv, MPI_Gatherv(out(), block, MPI_BYTE, dst, counts, places, MPI_BYTE, root(), WORLD))
LOOP(scatterv, int from = root(); MPI_Scatterv(rank == from ? out() : NULL, counts, places, MPI_BYTE, dst, block, MPI_BYTE, from, WORLD))
LOOP(allgatherv, MPI_Allgatherv(out(), block, MPI_BYTE, dst, counts, places, MPI_BYTE, WORLD))
LOOP(alltoallv, MPI_Alltoallv(out(), counts, places, MPI_BYTE, dst, counts, places, MPI_BYTE, WORLD))

LOOP(inplace, MPI_Allreduce(MPI_IN_PLACE, out(), block / 8, MPI_DOUBLE, MPI_MAX, WORLD))

static void read_source(void) { memcpy(dst, src, block); }

static struct pattern greatest(int k) {
  struct pattern most = {0, 1};
  for (int from = 0; from < size; from++) most.base = MAX(most.base, pattern_of(from, k).base);
  return most;
}

static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
  (void)type;
  for (int i = 0, n = *length; i < n; i++) ((double *)inout)[i] += ((double *)in)[i];
}

static MPI_Op own_op;

static void make_op(void) { MPI_Op_create(add, 1, &own_op); }
static void free_op(void) { MPI_Op_free(&own_op); }

LOOP(userop, MPI_Allreduce(out(), dst, block / 8, MPI_DOUBLE, own_op, WORLD))

LOOP(duplicate, MPI_Comm c; MPI_Comm_dup(WORLD, &c); MPI_Barrier(c); MPI_Comm_free(&c))
LOOP(split, MPI_Comm c; MPI_Comm_split(WORLD, 0, -rank, &c); MPI_Barrier(c); MPI_Comm_free(&c))
