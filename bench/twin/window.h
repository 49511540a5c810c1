/* The twin of cmd/mcabench/window.go. But for lock and fence, every window stays in
 * one passive epoch, which is MPI's cheapest way to reach it. */

static MPI_Win data = MPI_WIN_NULL, words = MPI_WIN_NULL;
static char *local_data;
static volatile uint64_t *local_words;
static long data_length, opened;
static uint64_t counter, notes;
enum { COUNTER = 0, NOTE = 2 * LINE / 8, WORDS }; /* offsets in words */

static void make_window(MPI_Win *window, long length, void *base) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "alloc_shared_noncontig", "true"); /* each part starts at a page */
  if (window == &words) MPI_Info_set(info, "acc_single_intrinsic", "true");
  MPI_Win_allocate(length, 8, info, WORLD, base, window);
  MPI_Info_free(&info);
  memset(*(void **)base, 0, length);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, *window);
}

static void free_window(MPI_Win *window) {
  if (*window == MPI_WIN_NULL) return;
  MPI_Win_unlock_all(*window);
  MPI_Win_free(window);
}

static void open_windows(void) {
  if (words == MPI_WIN_NULL) make_window(&words, WORDS * 8, &local_words);
  if (data_length < block) free_window(&data);
  if (data == MPI_WIN_NULL) make_window(&data, data_length = block, &local_data);
  opened = turn;
  memcpy(local_data, src, block);
  MPI_Win_sync(data);
  MPI_Barrier(WORLD);
}

static void read_window(void) {
  MPI_Win_sync(data);
  memcpy(dst, local_data, block);
}

static inline void put_block(void) {
  MPI_Put(out(), block / 8, MPI_DOUBLE, peer, 0, block / 8, MPI_DOUBLE, data);
  MPI_Win_flush(peer, data);
}

LOOP(put, if (rank < peer) put_block())

LOOP(get, if (rank < peer) {
  MPI_Get(dst, block / 8, MPI_DOUBLE, peer, 0, block / 8, MPI_DOUBLE, data);
  MPI_Win_flush_local(peer, data);
})

LOOP(accumulate, if (rank < peer) {
  MPI_Accumulate(src, block / 8, MPI_DOUBLE, peer, 0, block / 8, MPI_DOUBLE, MPI_SUM, data);
  MPI_Win_flush(peer, data);
})

static void fetchadd(long n) {
  for (uint64_t one = 1, old; n > 0 && rank < peer; n--, counter++) {
    MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, peer, COUNTER, MPI_SUM, words);
    MPI_Win_flush_local(peer, words);
    if (old != counter) die("fetchadd", "wrong count");
  }
}

static void cas(long n) {
  for (uint64_t old; n > 0 && rank < peer; n--, counter++) {
    MPI_Compare_and_swap(&(uint64_t){counter + 1}, &counter, &old, MPI_UINT64_T, peer, COUNTER, words);
    MPI_Win_flush_local(peer, words);
    if (old != counter) die("cas", "wrong count");
  }
}

/* MPI has no notified put. Its idiom is a second put, of a flag that the target polls. */
static void put_and_note(void) {
  put_block();
  MPI_Put(&notes, 1, MPI_UINT64_T, peer, NOTE, 1, MPI_UINT64_T, words);
  MPI_Win_flush(peer, words);
}

static void await_note(void) {
  for (int spins = 1, found; local_words[NOTE] != notes; spins++)
    if (spins % 1024 == 0) MPI_Iprobe(peer, 0, WORLD, &found, MPI_STATUS_IGNORE); /* some modes need progress */
  MPI_Win_sync(data);
}

LOOP(notify, notes++;
  if (rank < peer) put_and_note(), await_note();
  else if (rank > peer) await_note(), put_and_note())

static void leave_epoch(void) {
  open_windows();
  MPI_Win_unlock_all(data);
  MPI_Barrier(WORLD);
}

static void resume_epoch(void) {
  MPI_Win_lock_all(MPI_MODE_NOCHECK, data);
  read_window();
}

LOOP(lock, if (rank < peer) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, data);
  MPI_Put(out(), block / 8, MPI_DOUBLE, peer, 0, block / 8, MPI_DOUBLE, data);
  MPI_Win_unlock(peer, data);
})

static void first_fence(void) { leave_epoch(), MPI_Win_fence(MPI_MODE_NOPRECEDE, data); }
static void last_fence(void) { MPI_Win_fence(MPI_MODE_NOSUCCEED, data), resume_epoch(); }

LOOP(fence, MPI_Put(out(), block / 8, MPI_DOUBLE, sides[1], 0, block / 8, MPI_DOUBLE, data); MPI_Win_fence(0, data))

static struct pattern accumulated(int k) {
  long terms = turn - opened;
  return only_if(peer < rank && terms < 1 << 22,
                 (struct pattern){pattern_of(rank, k).base + pattern_of(peer, k).base * terms, terms + 1});
}
