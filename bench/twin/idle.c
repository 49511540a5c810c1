/* The C twin of internal/trial/idle. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1 && rank == 0) {
    sleep(atoi(argv[1]));
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  } else if (argc > 1 && rank == 1) {
    clock_t before = clock();
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("%.6f s in communication\n", (double)(clock() - before) / CLOCKS_PER_SEC);
  }
  MPI_Finalize();
  return 0;
}
