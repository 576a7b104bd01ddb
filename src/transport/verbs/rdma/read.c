/* Reads the chunks that a sender offers: straight into the sink if that can be registered, and
 * otherwise piece by piece through a send buffer. */
#include "transport/verbs/rdma/state.h"

static void advance(struct connection *connection, uint32_t bytes) {
    connection->chunk.address += bytes;
    connection->chunk.bytes -= bytes;
    if (!connection->chunk.bytes) {
        verbs.transfers--;
        connection->chunks_read++;
        connection->control_due = true;
    }
    send_later(connection);
    receive_resume(connection, bytes);
}

/* Of the chunk, leaving out what falls past the sink's end. */
static size_t bytes_wanted(const struct connection *connection) {
    size_t room = connection->sink ? connection->sink->buffer.bytes : 0;
    return min_size(connection->chunk.bytes, room - min_size(room, connection->received));
}

bool read_start(struct connection *connection) {
    if (connection->reading) return true;
    while (connection->chunk.bytes && !bytes_wanted(connection))
        advance(connection, connection->chunk.bytes);
    if (!connection->chunk.bytes) return true;
    int lane = verbs.lane_count - 1;
    struct pool *pool = &verbs.lanes[lane].sends;
    if (!lane_is_free(connection, lane)) return false;
    struct slot *slot = pool_take_slot(pool);
    slot->use = SLOT_READ;
    slot->lane = (uint8_t)lane;

    const struct buffer *buffer = &connection->sink->buffer;
    size_t bytes = bytes_wanted(connection);
    struct ibv_mr *region = buffer->type ? NULL
                                         : device_borrow(buffer->base + connection->received, bytes,
                                                         IBV_ACCESS_LOCAL_WRITE);
    struct ibv_sge place =
        region ? (struct ibv_sge){(uintptr_t)region->addr, (uint32_t)bytes, region->lkey}
               : (struct ibv_sge){(uintptr_t)slot->data,
                                  (uint32_t)min_size(bytes, pool->buffer_bytes), slot->key};
    connection->read_region = region;
    connection->reading = place.length;
    send_request(
        connection, slot,
        &(struct ibv_send_wr){.sg_list = &place,
                              .opcode = IBV_WR_RDMA_READ,
                              .wr.rdma = {connection->chunk.address, connection->chunk.key}});
    return true;
}

void read_completed(struct slot *slot) {
    struct connection *connection = slot->connection;
    uint32_t bytes = connection->reading;
    if (connection->read_region)
        device_return(connection->read_region);
    else
        sink_write(connection->sink, connection->received, slot->data, bytes);
    connection->read_region = NULL;
    connection->reading = 0;
    advance(connection, bytes);
}
