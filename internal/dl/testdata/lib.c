/* A library that takes signals as it loads, as some network libraries do. */
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

static void leave(int sig) { _exit(100 + sig); }

__attribute__((constructor)) void take_signals(void) {
    signal(SIGSEGV, leave);
    signal(SIGTERM, leave);
    signal(SIGPIPE, SIG_IGN);
}

/* digits returns its first n arguments after n as hexadecimal digits. */
uint64_t digits(long n, long a, long b, long c, long d, long e, long f, long g,
                long h, long i, long j, long k, long l, long m, long o, long p) {
    long all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, o, p};
    uint64_t r = 0;
    for (long x = 0; x < n; x++)
        r = r << 4 | all[x];
    return r;
}

/* misalignment is zero if the caller kept the stack aligned. */
uintptr_t misalignment(void) { return (uintptr_t)__builtin_frame_address(0) % 16; }

/* busy counts its calls, and returns -EAGAIN until the one numbered ready. */
int busy(int *calls, long ready, long a, long b) {
    return ++*calls < ready ? -EAGAIN : 16 * a + b + (uintptr_t)__builtin_frame_address(0) % 16;
}

void store(int *p, int v) { *p = v; }

int answer_old(void) { return 1; }
int answer_new(void) { return 2; }
__asm__(".symver answer_old,answer@V1");
__asm__(".symver answer_new,answer@@V2");
