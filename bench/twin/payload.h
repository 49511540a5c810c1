/* The twin of cmd/mcabench/payload.go. */

static long seed;

/* Word j of a block is the double base + j*terms. */
struct pattern { long base, terms; };

static struct pattern pattern_of(int from, int k) {
  uint64_t key = ((uint64_t)seed << 32) + ((uint64_t)from << 16) + k;
  return (struct pattern){key * 0x9e3779b97f4a7c15 >> 34, 1};
}

static struct pattern sum_of(int ranks, int k) {
  struct pattern sum = {0, ranks};
  for (int from = 0; from < ranks; from++) sum.base += pattern_of(from, k).base;
  return sum;
}

static struct pattern only_if(int receives, struct pattern p) { return receives ? p : (struct pattern){0, 0}; }

static void fill(struct pattern p, char *buf, long length) {
  long n = p.base, i = 0;
  for (; i + 8 <= length; i += 8, n += p.terms) memcpy(buf + i, &(double){n}, 8);
  for (; i < length; i++) buf[i] = n++;
}

static void stamp(char *buf, long length, double mark) {
  for (long i = 0; i + 8 <= length; i += LINE) memcpy(buf + i, &mark, 8);
}

static int check(struct pattern p, const char *buf, long length, long mark) {
  long n = p.base, i = 0;
  for (; i + 8 <= length; i += 8, n += p.terms)
    if (memcmp(buf + i, &(double){i % LINE == 0 && mark >= 0 ? mark * p.terms : n}, 8)) return 0;
  for (; i < length; i++)
    if (buf[i] != (char)n++) return 0;
  return 1;
}
