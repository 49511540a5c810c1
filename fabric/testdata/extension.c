/* What a provider with a command and an extension of its own would supply. */
#include <rdma/fabric.h>
#include <string.h>

static int describe(struct fid *fid, uint64_t add, uint8_t *out) {
    out[0] += add;
    return fid->fclass == FI_CLASS_DOMAIN ? 7 : -FI_EINVAL;
}

static void *table[] = {describe, NULL};

int test_ops_open(struct fid *fid, const char *name, uint64_t flags, void **ops, void *context) {
    if (strcmp(name, "test ops"))
        return -FI_EINVAL;
    *ops = table;
    return 0;
}

int test_control(struct fid *fid, int command, void *arg) {
    *(uint8_t *)arg += command;
    return 0;
}
