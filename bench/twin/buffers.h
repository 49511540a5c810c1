/* The twin of cmd/mcabench/buffers.go. */

static char *src, *dst, *src_ring, *dst_ring;
static long block, src_length, turn, slots, stride;
static int rewrite;

/* Returns at least n bytes that start at a page, and are kept for later samples. */
static char *take(int shared, long n) {
  static struct { char *memory; long length; } arenas[2];
  char **memory = &arenas[shared].memory;
  if (arenas[shared].length < n + PAGE) {
    arenas[shared].length = n + PAGE;
    if (shared) {
      if (*memory) MPI_Free_mem(*memory);
      MPI_Alloc_mem(n + PAGE, MPI_INFO_NULL, memory);
    } else {
      free(*memory);
      if (!(*memory = malloc(n + PAGE))) die("malloc", "out of memory");
    }
    for (long i = 0; i < n + PAGE; i += PAGE) (*memory)[i] = 1;
  }
  return *memory + -(uintptr_t)*memory % PAGE;
}

static void lay(int flags, int src_blocks, int dst_blocks, int floats) {
  rewrite = flags & REWRITE;
  src_length = src_blocks * block;
  stride = (MAX(src_blocks, dst_blocks) * block + LINE + PAGE - 1) / PAGE * PAGE;
  slots = flags & COLD ? MAX(2, COLD_RING / stride) : 1;
  char *memory = take(!!(flags & ALLOC), 2 * slots * stride);
  int skew = flags & UNALIGNED ? (floats ? 8 : 1) : 0;
  src_ring = memory + skew;
  dst_ring = memory + slots * stride + 3 * skew;
}

static void seek(long to) {
  src = src_ring + to % slots * stride;
  dst = dst_ring + to % slots * stride;
}

static inline void next(void) {
  turn++;
  if (slots > 1) seek(turn);
}

static inline char *out(void) {
  for (long at = 0; rewrite && at < src_length; at += block) stamp(src + at, block, turn);
  return src;
}
