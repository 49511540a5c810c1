/* The twin of cmd/mcabench/manners.go. */

static inline void start_halo(MPI_Request requests[4]) {
  char *buf = out();
  MPI_Irecv(dst, block, MPI_BYTE, sides[0], 0, WORLD, &requests[0]);
  MPI_Irecv(dst + block, block, MPI_BYTE, sides[1], 1, WORLD, &requests[1]);
  MPI_Isend(buf, block, MPI_BYTE, sides[1], 0, WORLD, &requests[2]);
  MPI_Isend(buf + block, block, MPI_BYTE, sides[0], 1, WORLD, &requests[3]);
}

LOOP(halo, MPI_Request requests[4]; start_halo(requests); MPI_Waitall(4, requests, MPI_STATUSES_IGNORE))

LOOP(waitany, MPI_Request requests[4]; start_halo(requests);
  for (int k = 0, which; k < 4; k++) MPI_Waitany(4, requests, &which, MPI_STATUS_IGNORE))

/* RALLY(name, send, recv) defines a ping-pong of two expressions. */
#define RALLY(name, send, recv) LOOP(name, if (rank < peer) send, recv; else if (rank > peer) recv, send)

static inline int probed_length(void) {
  MPI_Status status;
  int length;
  MPI_Probe(peer, 0, WORLD, &status);
  MPI_Get_count(&status, MPI_BYTE, &length);
  return length;
}

static inline void recv_by_tests(void) {
  MPI_Request request;
  MPI_Irecv(dst, block, MPI_BYTE, peer, 0, WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

RALLY(anysource, send_peer(out(), block, 0), MPI_Recv(dst, block, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE))
RALLY(probe_first, send_peer(out(), block, 0), recv_peer(dst, probed_length(), 0))
RALLY(test, send_peer(out(), block, 0), recv_by_tests())
RALLY(ssend, MPI_Ssend(out(), block, MPI_BYTE, peer, 0, WORLD), recv_peer(dst, block, 0))

static MPI_Datatype column;

static void make_column(void) { MPI_Type_vector(block / 8, 1, 2, MPI_DOUBLE, &column), MPI_Type_commit(&column); }
static void free_column(void) { MPI_Type_free(&column); }

static inline void send_columns(char *matrix) {
  for (int j = 0; j < 2; j++) MPI_Send(matrix + 8 * j, 1, column, peer, 0, WORLD);
}

static inline void recv_columns(void) {
  for (int j = 0; j < 2; j++) MPI_Recv(dst + 8 * j, 1, column, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

RALLY(strided, send_columns(out()), recv_columns())

/* C has no values of any type. Its idiom for an array of unknown length is a probe and a malloc. */
static char *received;

static inline void recv_value(void) {
  int length = probed_length();
  free(received);
  recv_peer(received = malloc(length), length, 0);
}

static void read_value(void) {
  if (rank != peer) memcpy(dst, received, block);
}

RALLY(value, send_peer(out(), block, 0), recv_value())
