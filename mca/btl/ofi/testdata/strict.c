/* A libfabric with one provider, which makes the demands of RDMA hardware and
 * refuses a caller that ignores them. The real library's tcp;ofi_rxm moves the
 * bytes, on loopback; by itself it demands nothing and checks little.
 *
 * Each fabric may have one domain and queue, and one endpoint that receives. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The test fills in demands and reads tally; see strict_test.go. */
static struct {
    struct {
        uint64_t mode, mr_mode, caps;
        long cq_data_size, max_msg_size, inject_size, tx_size, rx_size;
        long descriptor, delivery_complete, write_data, broken_first, max_region;
    } demands;
    struct {
        atomic_long violations, regions, registered, consumed;
    } tally;
    char name[32];
} strict;

void *strict_state(void) { return &strict; }

#define DEMAND(ok)                                                      \
    do {                                                                \
        if (!(ok)) {                                                    \
            fprintf(stderr, "strict: %s: not so: %s\n", __func__, #ok); \
            strict.tally.violations++;                                  \
            return -FI_EINVAL;                                          \
        }                                                               \
    } while (0)
#define MR_MODE(bit) (strict.demands.mr_mode & (bit))

enum { BATCH = 16, SCRIBBLE = 0xc7, ADDRESS_BITS = 48 };

/* A node holds the tables that replace the provider's, and so is found from any. */
struct node {
    struct fi_ops_fabric fabric;
    struct fi_ops_domain domain;
    struct fi_ops_mr mr;
    struct fi_ops_cq cq;
    struct fi_ops_msg msg;
    struct fi_ops_rma rma;
    struct fi_ops_atomic atomic;

    long transmits, receives;
    void *reserve; /* a receive that is kept back for a write with data */
    struct fi_cq_data_entry held[BATCH];
    int holding;
};

struct endpoint {
    struct fi_ops ep;
    long bound;
};

static struct {
    struct fi_info *info;
    int (*open)(struct fi_fabric_attr *, struct fid_fabric **, void *);
    struct fi_ops_fabric *fabric;
    struct fi_ops_domain *domain;
    struct fi_ops_mr *mr;
    struct fi_ops_cq *cq;
    struct fi_ops *ep;
    struct fi_ops_msg *msg;
    struct fi_ops_rma *rma;
    struct fi_ops_atomic *atomic;
} real;

#define NODE(table, member) container_of(table, struct node, member)
#define ENDPOINT(fid) container_of((fid)->ops, struct endpoint, ep)
#define TAKE_OVER(n, member, table) (real.member = (table), (n)->member = *(table), (n)->member.size = sizeof(n)->member, (table) = &(n)->member)

/* Regions */

struct region {
    struct fid_mr mr, *real;
    const char *base;
    size_t len;
    uint64_t access, key;
    struct endpoint *endpoint;
};

static int region_close(struct fid *fid) {
    struct region *r = (struct region *)fid;
    int err = fi_close(&r->real->fid);
    if (r->endpoint)
        r->endpoint->bound--;
    strict.tally.regions--;
    free(r);
    return err;
}

static int region_bind(struct fid *fid, struct fid *to, uint64_t flags) {
    struct region *r = (struct region *)fid;
    DEMAND(MR_MODE(FI_MR_ENDPOINT) && to->fclass == FI_CLASS_EP && !flags && !r->endpoint);
    r->endpoint = ENDPOINT(to);
    r->endpoint->bound++;
    return 0;
}

static int region_control(struct fid *fid, int command, void *arg) {
    struct region *r = (struct region *)fid;
    DEMAND(command == FI_ENABLE && r->endpoint);
    r->mr.key = r->key;
    return 0;
}

static int reg(struct fid *fid, const void *buf, size_t len, uint64_t access, uint64_t offset, uint64_t key,
               uint64_t flags, struct fid_mr **mr, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = region_close, .bind = region_bind, .control = region_control};
    if (strict.demands.max_region && len > strict.demands.max_region)
        return -FI_ENOMEM;
    DEMAND(len > 0);
    uint64_t serial = strict.tally.registered++;
    /* The key tells an initiator where the region starts. */
    if (MR_MODE(FI_MR_PROV_KEY))
        key = serial << ADDRESS_BITS | (uintptr_t)buf;
    else
        DEMAND(key >> 32 == 0);
    struct fid_mr *inner;
    int err = real.mr->reg(fid, buf, len, access, offset, key, flags, &inner, context);
    if (err)
        return err;
    struct region *r = malloc(sizeof *r);
    *r = (struct region){{{FI_CLASS_MR, context, &ops}, r, MR_MODE(FI_MR_ENDPOINT) ? FI_KEY_NOTAVAIL : key}, inner, buf, len, access, key};
    strict.tally.regions++;
    *mr = &r->mr;
    return 0;
}

static int usable(struct fid_ep *ep, const void *buf, size_t len, struct region *r, uint64_t access) {
    return !MR_MODE(FI_MR_LOCAL) || (r && r->mr.key == r->key && r->access & access && r->base <= (const char *)buf &&
                                     (const char *)buf + len <= r->base + r->len &&
                                     (!r->endpoint || r->endpoint == ENDPOINT(&ep->fid)));
}

static uint64_t offset_of(uint64_t addr, uint64_t key) {
    return MR_MODE(FI_MR_VIRT_ADDR) ? addr - (key & ((1ULL << ADDRESS_BITS) - 1)) : addr;
}

/* Operations */

static size_t context_size(void) {
    return strict.demands.mode & FI_CONTEXT2 ? sizeof(struct fi_context2) : strict.demands.mode & FI_CONTEXT ? sizeof(struct fi_context) : 0;
}

/* posted takes possession of the context, and counts the operation. */
static ssize_t posted(ssize_t err, void *context, long *count) {
    if (!err) {
        memset(context, SCRIBBLE, context_size());
        ++*count;
    }
    return err;
}

#define TRANSMIT(n, len, context)                            \
    DEMAND((len) <= strict.demands.max_msg_size && context); \
    DEMAND((n)->transmits < strict.demands.tx_size)

static ssize_t recv_(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from, void *context) {
    struct node *n = NODE(ep->msg, msg);
    DEMAND(usable(ep, buf, len, desc, FI_RECV) && context);
    DEMAND(n->receives < strict.demands.rx_size);
    if (strict.demands.mode & FI_RX_CQ_DATA && !n->reserve)
        return posted(0, n->reserve = context, &n->receives);
    return posted(real.msg->recv(ep, buf, len, NULL, from, context), context, &n->receives);
}

static ssize_t send_(struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t to, void *context) {
    struct node *n = NODE(ep->msg, msg);
    DEMAND(usable(ep, buf, len, desc, FI_SEND));
    TRANSMIT(n, len, context);
    return posted(real.msg->send(ep, buf, len, NULL, to, context), context, &n->transmits);
}

static ssize_t inject(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t to) {
    DEMAND(len <= strict.demands.inject_size);
    return real.msg->inject(ep, buf, len, to);
}

static ssize_t rma(struct fid_ep *ep, const struct fi_msg_rma *m, uint64_t flags, uint64_t access) {
    struct node *n = NODE(ep->rma, rma);
    DEMAND(m->iov_count == 1 && m->rma_iov_count == 1);
    DEMAND(usable(ep, m->msg_iov->iov_base, m->msg_iov->iov_len, m->desc[0], access));
    DEMAND(strict.demands.delivery_complete || !(flags & FI_DELIVERY_COMPLETE));
    DEMAND(m->rma_iov->key != FI_KEY_NOTAVAIL);
    TRANSMIT(n, m->msg_iov->iov_len, m->context);
    if (flags & FI_REMOTE_CQ_DATA) {
        DEMAND(strict.demands.cq_data_size == 8 || (strict.demands.cq_data_size == 4 && m->data >> 32 == 0));
        if (!strict.demands.write_data)
            return -FI_EBADFLAGS;
    }
    struct fi_rma_iov remote = {offset_of(m->rma_iov->addr, m->rma_iov->key), m->rma_iov->len, m->rma_iov->key};
    struct fi_msg_rma inner = *m;
    inner.desc = NULL, inner.rma_iov = &remote;
    /* Without FI_DELIVERY_COMPLETE a write then ends before the target has it. */
    flags &= ~FI_TRANSMIT_COMPLETE;
    return posted((access == FI_READ ? real.rma->readmsg : real.rma->writemsg)(ep, &inner, flags), m->context, &n->transmits);
}

static ssize_t readmsg(struct fid_ep *ep, const struct fi_msg_rma *m, uint64_t flags) { return rma(ep, m, flags, FI_READ); }
static ssize_t writemsg(struct fid_ep *ep, const struct fi_msg_rma *m, uint64_t flags) { return rma(ep, m, flags, FI_WRITE); }

static ssize_t read_(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from, uint64_t addr, uint64_t key, void *context) {
    return readmsg(ep, &(struct fi_msg_rma){&(struct iovec){buf, len}, &desc, 1, from, &(struct fi_rma_iov){addr, len, key}, 1, context}, FI_COMPLETION);
}

static ssize_t fetch(struct fid_ep *ep, const void *buf, size_t count, void *desc, void *result, void *result_desc, fi_addr_t to,
                     uint64_t addr, uint64_t key, enum fi_datatype type, enum fi_op op, void *context) {
    struct node *n = NODE(ep->atomic, atomic);
    DEMAND(usable(ep, buf, 8, desc, FI_WRITE) && usable(ep, result, 8, result_desc, FI_READ));
    TRANSMIT(n, 8, context);
    return posted(real.atomic->readwrite(ep, buf, count, NULL, result, NULL, to, offset_of(addr, key), key, type, op, context), context, &n->transmits);
}

static ssize_t compare(struct fid_ep *ep, const void *buf, size_t count, void *desc, const void *with, void *with_desc, void *result,
                       void *result_desc, fi_addr_t to, uint64_t addr, uint64_t key, enum fi_datatype type, enum fi_op op, void *context) {
    struct node *n = NODE(ep->atomic, atomic);
    DEMAND(usable(ep, buf, 8, desc, FI_WRITE) && usable(ep, with, 8, with_desc, FI_WRITE) && usable(ep, result, 8, result_desc, FI_READ));
    TRANSMIT(n, 8, context);
    return posted(real.atomic->compwrite(ep, buf, count, NULL, with, NULL, result, NULL, to, offset_of(addr, key), key, type, op, context),
                  context, &n->transmits);
}

/* Completions */

static int ended(struct node *n, unsigned char *context, uint64_t flags) {
    if (!context)
        return 0;
    --*(flags & (FI_RECV | FI_REMOTE_CQ_DATA) ? &n->receives : &n->transmits);
    for (size_t i = 0; i < context_size(); i++)
        DEMAND(context[i] == SCRIBBLE);
    return 0;
}

/* cq_read gives out each batch backwards: no provider promises an order. */
static ssize_t cq_read(struct fid_cq *cq, void *buf, size_t count) {
    struct node *n = NODE(cq->ops, cq);
    if (!n->holding) {
        ssize_t got = real.cq->read(cq, n->held, BATCH);
        if (got < 0)
            return got;
        n->holding = got;
    }
    size_t given = 0;
    for (struct fi_cq_data_entry *out = buf; given < count && n->holding; given++, n->holding--) {
        out[given] = n->held[n->holding - 1];
        if (out[given].flags & FI_REMOTE_CQ_DATA) {
            out[given].flags &= ~(FI_RECV | FI_MSG);
            if (strict.demands.mode & FI_RX_CQ_DATA) {
                if (!n->reserve)
                    break;
                out[given].op_context = n->reserve, n->reserve = NULL;
                strict.tally.consumed++;
            }
        }
        ended(n, out[given].op_context, out[given].flags);
    }
    return given ? given : -FI_EAGAIN;
}

static ssize_t cq_readerr(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags) {
    ssize_t got = real.cq->readerr(cq, entry, flags);
    if (got > 0)
        ended(NODE(cq->ops, cq), entry->op_context, entry->flags);
    return got;
}

static int trywait(struct fid_fabric *fabric, struct fid **fids, int count) {
    return NODE(fabric->ops, fabric)->holding ? -FI_EAGAIN : real.fabric->trywait(fabric, fids, count);
}

/* Objects */

static int cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq, void *context) {
    struct node *n = NODE(domain->ops, domain);
    if (attr->wait_obj != FI_WAIT_NONE && !strict.demands.descriptor)
        return -FI_ENOSYS;
    DEMAND(attr->format == FI_CQ_FORMAT_DATA);
    int err = real.domain->cq_open(domain, attr, cq, context);
    if (!err) {
        TAKE_OVER(n, cq, (*cq)->ops);
        n->cq.read = cq_read, n->cq.readerr = cq_readerr;
    }
    return err;
}

static int ep_close(struct fid *fid) {
    DEMAND(ENDPOINT(fid)->bound == 0);
    return real.ep->close(fid);
}

static int endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context) {
    struct node *n = NODE(domain->ops, domain);
    int err = real.domain->endpoint(domain, real.info, ep, context);
    if (!err) {
        struct endpoint *e = calloc(1, sizeof *e);
        TAKE_OVER(e, ep, (*ep)->fid.ops), TAKE_OVER(n, msg, (*ep)->msg), TAKE_OVER(n, rma, (*ep)->rma), TAKE_OVER(n, atomic, (*ep)->atomic);
        e->ep.close = ep_close;
        n->msg = (struct fi_ops_msg){.size = sizeof n->msg, .recv = recv_, .send = send_, .inject = inject};
        n->rma = (struct fi_ops_rma){.size = sizeof n->rma, .read = read_, .readmsg = readmsg, .writemsg = writemsg};
        n->atomic.readwrite = fetch, n->atomic.compwrite = compare;
    }
    return err;
}

static int domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain, void *context) {
    struct node *n = NODE(fabric->ops, fabric);
    if (!strcmp(info->fabric_attr->prov_name, "broken"))
        return -FI_EIO;
    int err = real.fabric->domain(fabric, real.info, domain, context);
    if (!err) {
        TAKE_OVER(n, domain, (*domain)->ops), TAKE_OVER(n, mr, (*domain)->mr);
        n->domain.cq_open = cq_open, n->domain.endpoint = endpoint, n->mr.reg = reg;
    }
    return err;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context) {
    int err = real.open(real.info->fabric_attr, fabric, context);
    if (!err) {
        struct node *n = calloc(1, sizeof *n);
        TAKE_OVER(n, fabric, (*fabric)->ops);
        n->fabric.domain = domain, n->fabric.trywait = trywait;
    }
    return err;
}

/* Discovery */

static int find_real(uint32_t version) {
    void *lib = dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD);
    typeof(fi_getinfo) *getinfo = dlvsym(lib, "fi_getinfo", "FABRIC_1.3");
    real.open = dlvsym(lib, "fi_fabric", "FABRIC_1.1");
    struct fi_info *hints = fi_allocinfo();
    hints->caps = FI_MSG | FI_RMA | FI_ATOMIC;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->fabric_attr->prov_name = strdup("tcp;ofi_rxm");
    int err = getinfo(version, "127.0.0.1", NULL, FI_SOURCE, hints, &real.info);
    fi_freeinfo(hints);
    return err;
}

static struct fi_info *offer(const char *name, uint64_t caps, struct fi_info *next) {
    struct fi_info *info = fi_dupinfo(real.info);
    free(info->fabric_attr->prov_name);
    info->fabric_attr->prov_name = strdup(name);
    info->next = next;
    info->caps &= caps | ~(FI_RMA | FI_ATOMIC);
    info->mode = strict.demands.mode;
    info->domain_attr->mr_mode = strict.demands.mr_mode;
    info->domain_attr->mr_key_size = MR_MODE(FI_MR_PROV_KEY) ? 8 : 4;
    info->domain_attr->cq_data_size = strict.demands.cq_data_size;
    info->ep_attr->max_msg_size = strict.demands.max_msg_size;
    info->tx_attr->inject_size = strict.demands.inject_size;
    info->tx_attr->size = strict.demands.tx_size;
    info->rx_attr->size = strict.demands.rx_size;
    return info;
}

/* The bindings never make two of these calls at once. */
int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags, const struct fi_info *hints, struct fi_info **info) {
    int err = real.info ? 0 : find_real(version);
    if (err)
        return err;
    if (hints->caps & ~strict.demands.caps || strict.demands.mode & ~hints->mode || strict.demands.mr_mode & ~hints->domain_attr->mr_mode)
        return -FI_ENODATA;
    *info = offer(strict.name, hints->caps, NULL);
    if (strict.demands.broken_first)
        *info = offer("broken", hints->caps, *info);
    return 0;
}
