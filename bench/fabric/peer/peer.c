/* The C side of the comparison. Each mode prints nanoseconds per step.
 *
 *   peer calls STEP N          two shm endpoints in one process, as in calls.go
 *   peer stream PROVIDER N     two processes, one fi_send for each 8-byte message
 *   peer pingpong PROVIDER N SIZE [wait]
 *                              two processes; with wait, as a runtime must do it: in a
 *                              process with threads, on a queue that can be slept on
 */
#include <pthread.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WINDOW = 64, NAME = 256 };

struct node {
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;
    fi_addr_t peer;
    char name[NAME];
    long completed;
    size_t inject_size;
};

static struct fi_context2 context[2 * WINDOW];
static uint64_t out, in[WINDOW];

#define CHECK(call) check(call, #call)
static void check(long result, const char *call) {
    if (result < 0) {
        fprintf(stderr, "%s: %s\n", call, fi_strerror(-result));
        exit(1);
    }
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

static void poll_once(struct node *n) {
    struct fi_cq_data_entry entries[WINDOW];
    ssize_t got = fi_cq_read(n->cq, entries, WINDOW);
    if (got != -FI_EAGAIN) {
        CHECK(got);
        n->completed += got;
    }
}

#define POST(n, call)                         \
    do {                                      \
        ssize_t r;                            \
        while ((r = (call)) == -FI_EAGAIN)    \
            poll_once(n);                     \
        check(r, #call);                      \
    } while (0)

static void await(struct node *n, long count) {
    while (n->completed < count)
        poll_once(n);
    n->completed -= count;
}

static void open_node(struct node *n, const char *provider, enum fi_wait_obj wait) {
    struct fi_info *hints = fi_allocinfo(), *info;
    int shm = !strcmp(provider, "shm");
    hints->caps = FI_MSG | FI_RMA;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->fabric_attr->prov_name = strdup(provider);
    CHECK(fi_getinfo(FI_VERSION(1, 17), shm ? NULL : "127.0.0.1", NULL, shm ? 0 : FI_SOURCE, hints, &info));
    while (info && strcmp(info->fabric_attr->prov_name, provider))
        info = info->next;
    CHECK(info ? 0 : -FI_ENODATA);
    n->inject_size = info->tx_attr->inject_size;
    CHECK(fi_fabric(info->fabric_attr, &n->fabric, NULL));
    CHECK(fi_domain(n->fabric, info, &n->domain, NULL));
    CHECK(fi_av_open(n->domain, &(struct fi_av_attr){0}, &n->av, NULL));
    CHECK(fi_cq_open(n->domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_DATA, .wait_obj = wait}, &n->cq, NULL));
    CHECK(fi_endpoint(n->domain, info, &n->ep, NULL));
    CHECK(fi_ep_bind(n->ep, &n->av->fid, 0));
    CHECK(fi_ep_bind(n->ep, &n->cq->fid, FI_TRANSMIT | FI_RECV));
    CHECK(fi_enable(n->ep));
    CHECK(fi_getname(&n->ep->fid, n->name, &(size_t){NAME}));
}

static void calls(const char *step, long count) {
    static struct node a, b;
    struct fid_mr *mr;
    open_node(&a, "shm", FI_WAIT_NONE);
    open_node(&b, "shm", FI_WAIT_NONE);
    CHECK(fi_av_insert(a.av, b.name, 1, &a.peer, 0, NULL));
    CHECK(fi_av_insert(b.av, a.name, 1, &b.peer, 0, NULL));
    CHECK(fi_mr_reg(b.domain, in, sizeof in, FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
    CHECK(fi_recv(b.ep, in, 8, NULL, FI_ADDR_UNSPEC, context));
    while (fi_inject(a.ep, &out, 8, a.peer))
        poll_once(&b);
    await(&b, 1);

    char kind = step[0];
    double began = now();
    for (long i = 0; i < count; i++) {
        if (kind == 'i' || kind == 's')
            CHECK(fi_recv(b.ep, in, 8, NULL, FI_ADDR_UNSPEC, context));
        if (kind == 'i')
            CHECK(fi_inject(a.ep, &out, 8, a.peer));
        if (kind == 's')
            CHECK(fi_send(a.ep, &out, 8, NULL, a.peer, context + 1));
        if (kind == 'w')
            CHECK(fi_write(a.ep, &out, 8, NULL, a.peer, 0, 1, context + 1));
        poll_once(&b);
        if (kind == 's' || kind == 'w')
            poll_once(&a);
    }
    printf("%f\n", (now() - began) / count);
    fi_close(&a.ep->fid);
    fi_close(&b.ep->fid);
}

static int pipes[2][2];

/* split makes two processes with a node each, and returns 1 in the first. */
static int split(struct node *n, const char *provider, enum fi_wait_obj wait) {
    char theirs[NAME];
    CHECK(pipe(pipes[0]) | pipe(pipes[1]));
    int first = fork() != 0;
    open_node(n, provider, wait);
    CHECK(write(pipes[first][1], n->name, NAME));
    CHECK(read(pipes[!first][0], theirs, NAME));
    CHECK(fi_av_insert(n->av, theirs, 1, &n->peer, 0, NULL));
    return first;
}

/* join has the first process print its result, and the second wait for that. */
static void join(struct node *n, int first, double result) {
    if (first) {
        printf("%f\n", result);
        CHECK(write(pipes[1][1], "", 1));
        wait(NULL);
    } else {
        CHECK(read(pipes[1][0], &(char){0}, 1));
    }
    fi_close(&n->ep->fid);
}

static void *idle(void *arg) {
    for (;;)
        pause();
}

static void pingpong(const char *provider, long count, size_t size, enum fi_wait_obj wait) {
    static struct node n;
    int first = split(&n, provider, wait), injects = size <= n.inject_size;
    char *from = memset(malloc(size), 1, size), *to = malloc(size);
    if (wait != FI_WAIT_NONE)
        CHECK(-pthread_create(&(pthread_t){0}, NULL, idle, NULL));
    double began = 0;
    for (long i = -count / 10 - 1; i < count; i++) {
        if (i == 0)
            began = now();
        POST(&n, fi_recv(n.ep, to, size, NULL, FI_ADDR_UNSPEC, context));
        await(&n, !first);
        POST(&n, injects ? fi_inject(n.ep, from, size, n.peer) : fi_send(n.ep, from, size, NULL, n.peer, context + 1));
        await(&n, first + !injects);
    }
    join(&n, first, (now() - began) / (2 * count));
}

/* stream sends windows of messages, each answered by one. */
static void stream(const char *provider, long count) {
    static struct node n;
    int sender = split(&n, provider, FI_WAIT_NONE);
    long windows = count / WINDOW;
    double began = 0;
    for (long w = -windows / 10 - 1; w < windows; w++) {
        if (w == 0)
            began = now();
        for (int i = 0; i < (sender ? 1 : WINDOW); i++)
            POST(&n, fi_recv(n.ep, in + i, 8, NULL, FI_ADDR_UNSPEC, context + i));
        if (!sender)
            await(&n, WINDOW);
        for (int i = 0; i < (sender ? WINDOW : 1); i++)
            POST(&n, fi_send(n.ep, &out, 8, NULL, n.peer, context + WINDOW + i));
        await(&n, sender ? WINDOW + 1 : 1);
    }
    join(&n, sender, (now() - began) / (windows * WINDOW));
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    if (argc > 4)
        pingpong(argv[2], atol(argv[3]), atol(argv[4]), argc > 5 ? FI_WAIT_FD : FI_WAIT_NONE);
    else
        (strcmp(argv[1], "calls") ? stream : calls)(argv[2], atol(argv[3]));
    return 0;
}
