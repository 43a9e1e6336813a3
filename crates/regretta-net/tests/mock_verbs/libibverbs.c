/* A stand-in for libibverbs, after its man pages. All devices are on one fabric within the process, and a request is
 * carried out as it is posted. It refuses what a device would: a wrong state, mask, key, route or partition.
 *
 * SYSFS_PATH          a folder for its devices' sysfs entries, where it also writes a line to `trace` for some calls
 * MOCK_DEVICES        NAME:KIND,... with the kinds of `kinds` below
 * MOCK_PAIR_DELAY_US  how long each creation and change of a connected queue pair takes
 * MOCK_QUIRKS         any of `no-dma-buf`, `no-relaxed-ordering`, `no-channel`, `late-fork-init`,
 *                     `slow-infiniband` and `first-without-address`
 */

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#undef ibv_get_device_list
#undef ibv_query_port

enum kind { NDR, XDR, DUAL_PORT, DOWN, ROCE, EFA, IWARP };
static const char *kinds[] = {"ndr", "xdr", "dual", "down", "roce", "efa", "iwarp"};

enum { MOST_DEVICES = 16, MOST_OBJECTS = 1 << 16, ROUTING_HEADER = 40 };

/* Index 2 is unused. */
static const uint16_t partition_keys[] = {0xffff, 0x8001, 0};

struct device { struct ibv_device ibv; enum kind kind; int number; };
struct context { struct verbs_context verbs; int event_writer; struct context *next; };
struct channel { struct ibv_comp_channel ibv; int writer; };
struct completions { struct ibv_cq ibv; struct ibv_wc *ring; int first, count, armed; };
struct shared_queue { struct ibv_srq ibv; uint64_t id; unsigned posted, capacity; };
struct route { struct ibv_ah ibv; struct ibv_ah_attr attr; };
struct receive { uint64_t id; struct ibv_sge piece; };
struct pair { struct ibv_qp ibv; struct ibv_qp_attr attr; struct receive *ring; unsigned first, count, capacity; };
/* `bytes` is where the device finds what the region's addresses name. */
struct region { struct ibv_mr ibv; unsigned access; char *bytes; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device devices[MOST_DEVICES];
static int device_count, was_opened;
static struct context *contexts;
static struct pair *pairs[MOST_OBJECTS];
static struct region *regions[MOST_OBJECTS];
static unsigned pair_count, region_count;
static int write_status, write_vendor_error;

/* The CPU may not touch `address`. The device works on `landed`, which a kernel sees, as `visible`, after a read. */
static struct { char *address, *landed, *visible; size_t len; } gpu;

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock)
#define REFUSE(code) do { errno = code; return NULL; } while (0)

static int has_quirk(const char *quirk) { return strstr(getenv("MOCK_QUIRKS") ?: "", quirk) != NULL; }
static struct device *device_of(struct ibv_context *context) { return (struct device *)context->device; }
static int is_efa(struct ibv_context *context) { return device_of(context)->kind == EFA; }
static int lid_of(struct device *device, int port) { return device->kind < ROCE ? 10 * device->number + port : 0; }

static void trace(const char *format, ...) {
    char path[512];
    snprintf(path, sizeof path, "%s/trace", getenv("SYSFS_PATH"));
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    va_list arguments;
    va_start(arguments, format);
    vdprintf(file, format, arguments);
    va_end(arguments);
    close(file);
}

/* A RoCE port has its link-local address and then 10.7.0.N, each as v1 and as v2. Others have one GID. */
static int gid_of(struct device *device, int port, int index, union ibv_gid *gid) {
    int has_address = device->number > 1 || !has_quirk("first-without-address");
    if (index >= (device->kind != ROCE ? 1 : has_address ? 4 : 2)) return ENODATA;
    uint8_t own[16] = {0xfe, 0x80, [8] = 2, [14] = device->number, port};
    uint8_t mapped[16] = {[10] = 0xff, 0xff, 10, 7, 0, device->number};
    memcpy(gid->raw, index < 2 ? own : mapped, 16);
    return 0;
}

/* Devices */

struct ibv_device **ibv_get_device_list(int *count) {
    LOCKED;
    static struct ibv_device *list[MOST_DEVICES + 1];
    char *rest = strdupa(device_count ? "" : getenv("MOCK_DEVICES")), *entry;
    while ((entry = strsep(&rest, ",")) && *entry) {
        struct device *device = &devices[device_count];
        strcpy(device->ibv.name, strsep(&entry, ":"));
        while (strcmp(kinds[device->kind], entry)) device->kind++;
        device->ibv.transport_type = device->kind == IWARP ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
        sprintf(device->ibv.ibdev_path, "%s/class/infiniband/%s", getenv("SYSFS_PATH"), device->ibv.name);
        list[device_count] = &device->ibv;
        device->number = ++device_count;
    }
    *count = device_count;
    return list;
}

void ibv_free_device_list(struct ibv_device **list) {}
const char *ibv_get_device_name(struct ibv_device *device) { return device->name; }
const char *ibv_wc_status_str(enum ibv_wc_status status) {
    return status == IBV_WC_RETRY_EXC_ERR ? "transport retry counter exceeded" : "another status";
}

int ibv_fork_init(void) {
    trace("fork_init\n");
    return was_opened || has_quirk("late-fork-init") ? EINVAL : 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    *attr = (struct ibv_device_attr){
        .sys_image_guid = htobe64(0xa0b0c000 + device_of(context)->number),
        .vendor_id = is_efa(context) ? 0x1d0f : 0x02c9,
        .max_qp_wr = 4096,
        .max_srq_wr = is_efa(context) ? 0 : 32767,
        .phys_port_cnt = device_of(context)->kind == DUAL_PORT ? 2 : 1,
    };
    return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr, size_t size) {
    enum kind kind = device_of(context)->kind;
    memset(attr, 0, size);
    attr->state = kind == DOWN ? IBV_PORT_DOWN : IBV_PORT_ACTIVE;
    attr->active_mtu = IBV_MTU_4096;
    attr->gid_tbl_len = 8;
    attr->pkey_tbl_len = 3;
    attr->lid = lid_of(device_of(context), port);
    /* Four lanes, of 25 or 100 Gbit/s. */
    attr->active_width = 2;
    attr->active_speed = kind >= ROCE ? 32 : has_quirk("slow-infiniband") ? 16 : 128;
    attr->link_layer = kind < ROCE ? IBV_LINK_LAYER_INFINIBAND : kind == EFA ? 0 : IBV_LINK_LAYER_ETHERNET;
    /* `active_speed_ex`, which older headers lack. */
    size_t extended_speed = offsetof(struct ibv_port_attr, port_cap_flags2) + 4;
    if (kind == XDR && size > extended_speed) *(uint32_t *)((char *)attr + extended_speed) = 256;
    return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry,
                      uint32_t flags, size_t size) {
    int is_roce = device_of(context)->kind == ROCE;
    entry->gid_type = !is_roce ? IBV_GID_TYPE_IB : index % 2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1;
    return gid_of(device_of(context), port, index, &entry->gid);
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key) {
    if (index > 2) return -1;
    *key = htons(partition_keys[index]);
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    return read(context->async_fd, event, sizeof *event) == sizeof *event ? 0 : -1;
}

void ibv_ack_async_event(struct ibv_async_event *event) { trace("ack_event %d\n", event->event_type); }

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *domain = calloc(1, sizeof *domain);
    domain->context = context;
    return domain;
}

int ibv_dealloc_pd(struct ibv_pd *domain) { free(domain); return 0; }

/* Memory */

static int is_on_gpu(char *address) { return address >= gpu.address && address < gpu.address + gpu.len; }

static struct ibv_mr *add_region(struct ibv_pd *domain, char *address, size_t len, unsigned access, char *bytes) {
    if (access & IBV_ACCESS_RELAXED_ORDERING && has_quirk("no-relaxed-ordering")) REFUSE(EINVAL);
    if (access & IBV_ACCESS_REMOTE_WRITE && is_efa(domain->context)) REFUSE(EOPNOTSUPP);
    LOCKED;
    struct region *region = calloc(1, sizeof *region);
    regions[++region_count] = region;
    *region = (struct region){
        {.pd = domain, .addr = address, .length = len, .lkey = region_count, .rkey = region_count}, access, bytes};
    trace("register len=%zu in_page=%zu relaxed=%d remote_write=%d\n", len, (size_t)address % getpagesize(),
          !!(access & IBV_ACCESS_RELAXED_ORDERING), !!(access & IBV_ACCESS_REMOTE_WRITE));
    return &region->ibv;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *start, size_t len, uint64_t iova, unsigned access) {
    char *address = start;
    return add_region(domain, (char *)iova, len, access,
                      is_on_gpu(address) ? gpu.landed + (address - gpu.address) : address);
}

/* Any open descriptor stands for the whole of the GPU's memory. */
struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *domain, uint64_t offset, size_t len, uint64_t iova, int fd,
                                 int access) {
    if (has_quirk("no-dma-buf")) REFUSE(EOPNOTSUPP);
    if (fcntl(fd, F_GETFD) < 0) REFUSE(EBADF);
    if (offset + len > gpu.len || (offset ^ iova) % getpagesize()) REFUSE(EINVAL);
    return add_region(domain, (char *)iova, len, access, gpu.landed + offset);
}

int ibv_dereg_mr(struct ibv_mr *region) {
    LOCKED;
    regions[region->lkey] = NULL;
    free(region);
    return 0;
}

static char *find_bytes(struct pair *pair, uint32_t key, uint64_t address, size_t len, unsigned access) {
    struct region *region = key < MOST_OBJECTS ? regions[key] : NULL;
    if (!region || region->ibv.pd != pair->ibv.pd || (region->access & access) != access) return NULL;
    uint64_t start = (uint64_t)region->ibv.addr;
    return address >= start && address + len <= start + region->ibv.length ? region->bytes + (address - start) : NULL;
}

/* Completions */

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    int ends[2];
    if (pipe(ends)) return NULL;
    struct channel *channel = malloc(sizeof *channel);
    *channel = (struct channel){{.context = context, .fd = ends[0]}, ends[1]};
    return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    close(channel->fd);
    close(((struct channel *)channel)->writer);
    free(channel);
    return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *tag, struct ibv_comp_channel *channel,
                             int vector) {
    if (channel && has_quirk("no-channel")) REFUSE(EOPNOTSUPP);
    struct completions *queue = malloc(sizeof *queue);
    *queue = (struct completions){{.context = context, .channel = channel, .cqe = size},
                                  calloc(size, sizeof(struct ibv_wc))};
    return &queue->ibv;
}

int ibv_destroy_cq(struct ibv_cq *queue) {
    free(((struct completions *)queue)->ring);
    free(queue);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **queue, void **tag) {
    return read(channel->fd, queue, sizeof *queue) == sizeof *queue ? 0 : -1;
}

void ibv_ack_cq_events(struct ibv_cq *queue, unsigned count) {}

static int request_notice(struct ibv_cq *queue, int solicited_only) {
    LOCKED;
    ((struct completions *)queue)->armed = 1;
    return queue->channel ? 0 : EINVAL;
}

static int poll_completions(struct ibv_cq *ibv, int most, struct ibv_wc *entries) {
    LOCKED;
    struct completions *queue = (struct completions *)ibv;
    int count = 0;
    for (; count < most && queue->count; count++, queue->count--) {
        entries[count] = queue->ring[queue->first];
        queue->first = (queue->first + 1) % ibv->cqe;
    }
    return count;
}

static void complete(struct pair *pair, struct ibv_cq *ibv, struct ibv_wc entry) {
    struct completions *queue = (struct completions *)ibv;
    if (queue->count == ibv->cqe) abort();
    entry.qp_num = pair->ibv.qp_num;
    queue->ring[(queue->first + queue->count++) % ibv->cqe] = entry;
    if (queue->armed && write(((struct channel *)ibv->channel)->writer, &ibv, sizeof ibv) < 0) abort();
    queue->armed = 0;
}

/* Routes and queues */

static int is_valid_route(struct ibv_context *context, struct ibv_ah_attr *attr) {
    union ibv_gid gid;
    if (attr->sl > 15 || (device_of(context)->kind >= ROCE && !attr->is_global)) return 0;
    return !attr->is_global || !gid_of(device_of(context), attr->port_num, attr->grh.sgid_index, &gid);
}

static void trace_route(const char *call, struct ibv_context *context, struct ibv_ah_attr *attr) {
    trace("%s %s:%d sl=%d class=%d gid=%d\n", call, context->device->name, attr->port_num, attr->sl,
          attr->grh.traffic_class, attr->grh.sgid_index);
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *attr) {
    if (!is_valid_route(domain->context, attr)) REFUSE(EINVAL);
    trace_route("route", domain->context, attr);
    struct route *route = calloc(1, sizeof *route);
    route->attr = *attr;
    return &route->ibv;
}

int ibv_destroy_ah(struct ibv_ah *route) { free(route); return 0; }

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *init) {
    if (is_efa(domain->context)) REFUSE(EOPNOTSUPP);
    struct shared_queue *queue = malloc(sizeof *queue);
    *queue = (struct shared_queue){{.context = domain->context}, .capacity = init->attr.max_wr};
    return &queue->ibv;
}

int ibv_destroy_srq(struct ibv_srq *queue) { free(queue); return 0; }

static void take_time(enum ibv_qp_type type) {
    const char *delay = getenv("MOCK_PAIR_DELAY_US");
    if (delay && type != IBV_QPT_UD) usleep(atoi(delay));
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *init) {
    if (is_efa(domain->context) && init->qp_type != IBV_QPT_UD) REFUSE(EOPNOTSUPP);
    take_time(init->qp_type);
    LOCKED;
    if (pair_count == MOST_OBJECTS - 1) REFUSE(ENOMEM);
    struct pair *pair = calloc(1, sizeof *pair);
    pairs[++pair_count] = pair;
    pair->ibv = (struct ibv_qp){.context = domain->context, .pd = domain, .send_cq = init->send_cq,
                                .recv_cq = init->recv_cq, .srq = init->srq, .qp_num = pair_count,
                                .qp_type = init->qp_type};
    pair->capacity = init->cap.max_recv_wr;
    pair->ring = calloc(pair->capacity, sizeof *pair->ring);
    return &pair->ibv;
}

int ibv_destroy_qp(struct ibv_qp *pair) {
    LOCKED;
    pairs[pair->qp_num] = NULL;
    free(((struct pair *)pair)->ring);
    free(pair);
    return 0;
}

/* The table of ibv_modify_qp(3). */
static int required_mask(enum ibv_qp_type type, enum ibv_qp_state state) {
    int is_rc = type == IBV_QPT_RC;
    switch (state) {
    case IBV_QPS_INIT:
        return IBV_QP_PKEY_INDEX | IBV_QP_PORT | (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
    case IBV_QPS_RTR:
        if (type == IBV_QPT_UD) return 0;
        return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               (is_rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
    case IBV_QPS_RTS:
        return IBV_QP_SQ_PSN |
               (is_rc ? IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT : 0);
    default:
        return 0;
    }
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask) {
    struct pair *pair = (struct pair *)ibv;
    int is_stop = attr->qp_state == IBV_QPS_RESET || attr->qp_state == IBV_QPS_ERR;
    if (!is_stop) take_time(ibv->qp_type);
    LOCKED;
    if (mask != (IBV_QP_STATE | required_mask(ibv->qp_type, attr->qp_state))) return EINVAL;
    if (!is_stop && attr->qp_state != ibv->state + 1) return EINVAL;
    if (attr->qp_state == IBV_QPS_RESET) pair->count = 0;
    if (attr->qp_state == IBV_QPS_INIT) {
        if (attr->pkey_index > 2) return EINVAL;
        pair->attr = *attr;
    }
    if (mask & IBV_QP_AV) {
        if (!is_valid_route(ibv->context, &attr->ah_attr)) return EINVAL;
        pair->attr.ah_attr = attr->ah_attr;
        pair->attr.dest_qp_num = attr->dest_qp_num;
        pair->attr.max_dest_rd_atomic = attr->max_dest_rd_atomic;
        trace_route("connect", ibv->context, &attr->ah_attr);
    }
    if (attr->qp_state == IBV_QPS_INIT) trace("init pkey=%d\n", attr->pkey_index);
    if (mask & IBV_QP_MAX_QP_RD_ATOMIC) pair->attr.max_rd_atomic = attr->max_rd_atomic;
    ibv->state = attr->qp_state;
    return 0;
}

int ibv_query_qp(struct ibv_qp *pair, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init) {
    LOCKED;
    attr->qp_state = pair->state;
    return 0;
}

/* Requests */

static int post_shared_receives(struct ibv_srq *ibv, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
    LOCKED;
    struct shared_queue *queue = (struct shared_queue *)ibv;
    for (; (*bad = request); request = request->next, queue->posted++) {
        if (queue->posted == queue->capacity) return ENOMEM;
        queue->id = request->wr_id;
    }
    return 0;
}

static int post_receives(struct ibv_qp *ibv, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
    LOCKED;
    struct pair *pair = (struct pair *)ibv;
    for (; (*bad = request); request = request->next) {
        if (pair->count == pair->capacity) return ENOMEM;
        pair->ring[(pair->first + pair->count++) % pair->capacity] = (struct receive){request->wr_id, *request->sg_list};
    }
    return 0;
}

/* The pair `number`, if it is ready, in the sender's partition, and on the port that `route` leads to. */
static struct pair *reach(struct pair *sender, struct ibv_ah_attr *route, uint32_t number) {
    struct pair *pair = number < MOST_OBJECTS ? pairs[number] : NULL;
    if (!pair || pair->ibv.state < IBV_QPS_RTR || pair->ibv.state > IBV_QPS_RTS) return NULL;
    if (pair->attr.pkey_index != sender->attr.pkey_index) return NULL;
    struct device *device = device_of(pair->ibv.context);
    if (device_of(sender->ibv.context)->kind < ROCE) {
        return route->dlid && route->dlid == lid_of(device, pair->attr.port_num) ? pair : NULL;
    }
    union ibv_gid gid;
    for (int index = 0; !gid_of(device, pair->attr.port_num, index, &gid); index++) {
        if (device->kind >= ROCE && !memcmp(&gid, &route->grh.dgid, sizeof gid)) return pair;
    }
    return NULL;
}

static enum ibv_wc_status send_datagram(struct pair *pair, struct ibv_send_wr *request) {
    char datagram[4096];
    size_t len = 0;
    for (struct ibv_sge *piece = request->sg_list; piece < request->sg_list + request->num_sge; piece++) {
        char *bytes = find_bytes(pair, piece->lkey, piece->addr, piece->length, 0);
        if (!bytes) return IBV_WC_LOC_PROT_ERR;
        if (len + piece->length > sizeof datagram) return IBV_WC_LOC_LEN_ERR;
        memcpy(datagram + len, bytes, piece->length);
        len += piece->length;
    }
    struct pair *peer = reach(pair, &((struct route *)request->wr.ud.ah)->attr, request->wr.ud.remote_qpn);
    if (!peer || !peer->count || peer->attr.qkey != request->wr.ud.remote_qkey) return IBV_WC_SUCCESS;
    struct receive receive = peer->ring[peer->first];
    peer->first = (peer->first + 1) % peer->capacity;
    peer->count--;
    char *room = find_bytes(peer, receive.piece.lkey, receive.piece.addr, receive.piece.length, IBV_ACCESS_LOCAL_WRITE);
    if (!room || ROUTING_HEADER + len > receive.piece.length) abort();
    memcpy(room + ROUTING_HEADER, datagram, len);
    complete(peer, peer->ibv.recv_cq,
             (struct ibv_wc){.wr_id = receive.id, .opcode = IBV_WC_RECV, .byte_len = ROUTING_HEADER + len});
    return IBV_WC_SUCCESS;
}

/* Carries out a write with an immediate, or a read. */
static enum ibv_wc_status access_peer(struct pair *pair, struct ibv_send_wr *request) {
    int is_read = request->opcode == IBV_WR_RDMA_READ;
    unsigned access = is_read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    if (write_status) return write_status;
    struct pair *peer = reach(pair, &pair->attr.ah_attr, pair->attr.dest_qp_num);
    if (!peer) return pair->ibv.qp_type == IBV_QPT_RC ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS;
    if (!(peer->attr.qp_access_flags & access)) return IBV_WC_REM_INV_REQ_ERR;
    if (is_read && !(pair->attr.max_rd_atomic && peer->attr.max_dest_rd_atomic)) return IBV_WC_REM_INV_REQ_ERR;
    size_t len = request->num_sge ? request->sg_list->length : 0;
    if (len) {
        char *local = find_bytes(pair, request->sg_list->lkey, request->sg_list->addr, len, 0);
        char *remote = find_bytes(peer, request->wr.rdma.rkey, request->wr.rdma.remote_addr, len, access);
        if (!local || !remote) return local ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR;
        memcpy(is_read ? local : remote, is_read ? remote : local, len);
        if (is_read && is_on_gpu((char *)request->wr.rdma.remote_addr)) memcpy(gpu.visible, gpu.landed, gpu.len);
    }
    if (is_read) return IBV_WC_SUCCESS;
    struct shared_queue *receives = (struct shared_queue *)peer->ibv.srq;
    if (!receives->posted) return IBV_WC_RNR_RETRY_EXC_ERR;
    receives->posted--;
    complete(peer, peer->ibv.recv_cq, (struct ibv_wc){.wr_id = receives->id, .opcode = IBV_WC_RECV_RDMA_WITH_IMM,
                                                      .byte_len = len, .imm_data = request->imm_data});
    return IBV_WC_SUCCESS;
}

static int post_sends(struct ibv_qp *ibv, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
    LOCKED;
    struct pair *pair = (struct pair *)ibv;
    for (; (*bad = request); request = request->next) {
        int is_signaled = request->send_flags & IBV_SEND_SIGNALED;
        if (ibv->state < IBV_QPS_RTS || (is_efa(ibv->context) && !is_signaled)) return EINVAL;
        struct ibv_wc entry = {.wr_id = request->wr_id, .status = IBV_WC_WR_FLUSH_ERR};
        if (ibv->state == IBV_QPS_RTS) {
            entry.status = ibv->qp_type == IBV_QPT_UD ? send_datagram(pair, request) : access_peer(pair, request);
        }
        if (entry.status) {
            entry.vendor_err = write_vendor_error;
            ibv->state = IBV_QPS_ERR;
        }
        if (entry.status || is_signaled) complete(pair, ibv->send_cq, entry);
    }
    return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    LOCKED;
    int ends[2];
    if (pipe(ends)) return NULL;
    struct context *context = calloc(1, sizeof *context);
    context->verbs.sz = sizeof context->verbs;
    context->verbs.query_port = query_port;
    context->verbs.context = (struct ibv_context){
        .device = device,
        .ops = {.poll_cq = poll_completions, .req_notify_cq = request_notice, .post_send = post_sends,
                .post_recv = post_receives, .post_srq_recv = post_shared_receives},
        .async_fd = ends[0],
        .abi_compat = __VERBS_ABI_IS_EXTENDED,
    };
    context->event_writer = ends[1];
    context->next = contexts;
    contexts = context;
    was_opened = 1;
    return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *ibv) {
    LOCKED;
    struct context **link = &contexts;
    while (&(*link)->verbs.context != ibv) link = &(*link)->next;
    struct context *context = *link;
    *link = context->next;
    close(ibv->async_fd);
    close(context->event_writer);
    free(context);
    return 0;
}

/* What the tests call */

void mock_raise_event(const char *name, int type, int port) {
    LOCKED;
    struct ibv_async_event event = {.element.port_num = port, .event_type = type};
    for (struct context *context = contexts; context; context = context->next) {
        if (strcmp(context->verbs.context.device->name, name)) continue;
        if (write(context->event_writer, &event, sizeof event) < 0) abort();
    }
}

/* From now on each write and read fails so. A status of 0 ends that. */
void mock_fail_requests(int status, int vendor_error) {
    LOCKED;
    write_status = status;
    write_vendor_error = vendor_error;
}

/* Makes the GPU's memory, with these contents. */
char *mock_make_gpu(const char *contents, size_t len) {
    LOCKED;
    gpu.address = mmap(NULL, len, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    gpu.landed = memcpy(malloc(len), contents, len);
    gpu.visible = memcpy(malloc(len), contents, len);
    gpu.len = len;
    return gpu.address;
}

/* What a running kernel would see. */
void mock_read_gpu(size_t offset, char *bytes, size_t len) {
    LOCKED;
    memcpy(bytes, gpu.visible + offset, len);
}
