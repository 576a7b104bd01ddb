/* Opens the shared-memory transport and keeps its channels. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/shm/channel.h"

#include <stdlib.h>

const struct transport_host *shm_host;
atomic_bool *shm_own_waiting;

static struct channel **channels; /* By local rank. */
static bool allowed;

bool shm_reaches(process_id process) {
    int rank = process_rank(process);
    return process_job(process) == job.id &&
           (rank == job.rank || (allowed && boot_host_of(rank) == job.host));
}

int shm_local_rank(const struct link *link) {
    return link->transport == &shm_transport ? ((const struct channel *)link->state)->local_rank
                                             : -1;
}

bool shm_crowded(void) {
    return job.local_size > job.host_processors;
}

bool shm_is_waiting(int local_rank) {
    return atomic_load_explicit(&segment_desk(local_rank)->waiting, memory_order_relaxed);
}

struct channel *shm_channel(int local_rank) {
    if (!channels[local_rank])
        shm_host->link_to(process_of(job.id, segment_desk(local_rank)->rank));
    return channels[local_rank];
}

static int open_transport(const struct transport_host *host, bool *used) {
    int error = segment_open();
    if (error) return error;
    channels = allocate((size_t)job.local_size, sizeof(struct channel *), "local ranks");
    if (!channels) return SL_ERR_NO_MEM;
    shm_host = host;
    shm_own_waiting = &segment_desk(job.local_rank)->waiting;
    allowed = settings_allow_transport("shm");
    shm_open_readers();
    *used = true;
    return SL_SUCCESS;
}

static bool attach(struct link *link) {
    if (!shm_reaches(link->process)) return false;
    int local_rank = boot_local_rank_of(process_rank(link->process));
    struct channel *channel = must_have(allocate(1, sizeof *channel, "shared-memory channels"));
    channel->writer = (struct ring_writer){.ring = segment_inbox(local_rank),
                                           .shared = true,
                                           .data_bytes = segment_layout.inbox_data,
                                           .doorbell = &segment_desk(local_rank)->doorbell};
    channel->link = link;
    channel->local_rank = local_rank;
    list_init(&channel->queue);
    list_init(&channel->blocked);
    link->state = channels[local_rank] = channel;
    link->eager_limit = settings.eager_limit;
    return true;
}

static bool poll_transport(void) {
    bool moved = shm_read();
    if (UNLIKELY(shm_busy())) moved |= shm_push_queues();
    return moved;
}

static void close_transport(void) {
    struct desk *own = segment_desk(job.local_rank);
    atomic_store(&own->closed, true);
    waiters_wake_each(&segment_inbox(job.local_rank)->writers);
    for (uint32_t number = 0; number < min_size(atomic_load(&own->rings_claimed), PAIR_RINGS);
         number++)
        waiters_wake_each(&segment_pair_ring(job.local_rank, number)->writers);
    for (int rank = 0; rank < job.local_size; rank++) free(channels[rank]);
    free(channels);
    segment_close();
}

const struct transport shm_transport = {.name = "shm",
                                        .open = open_transport,
                                        .attach = attach,
                                        .post = shm_post,
                                        .poll = poll_transport,
                                        .busy = shm_busy,
                                        .close = close_transport};
