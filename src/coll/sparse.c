/* An all-to-all in which receivers do not know their senders, by Fox's crystal router: a note
 * covers one binary digit of its distance in each round. It takes log p messages and nothing by
 * rank. */
#include "base/memory.h"
#include "coll/collective.h"
#include "p2p/p2p.h"

static int swap_notes(struct comm *comm, int distance, const struct bytes *leaving,
                      struct bytes *notes) {
    struct context *context = &comm->collective;
    int source = (comm->rank + comm->size - distance) % comm->size;
    struct buffer data = buffer_of_bytes(leaving->data, leaving->length);
    struct request *send;
    struct status status;
    int error = p2p_isend(&data, (int)(((int64_t)comm->rank + distance) % comm->size), TAG_NOTES,
                          context, SEND_STANDARD, &send);
    if (error) return error;
    error = p2p_probe(source, TAG_NOTES, context, &status);
    if (!error) {
        struct buffer room = buffer_of_bytes(bytes_reserve(notes, status.bytes), status.bytes);
        notes->length += room.bytes;
        error = p2p_recv(&room, source, TAG_NOTES, context, NULL);
    }
    int send_error = request_finish(send, NULL);
    return error ? error : send_error;
}

int coll_deliver_notes(struct bytes *notes, struct comm *comm) {
    struct bytes leaving = {0};
    int error = SL_SUCCESS;
    for (int64_t distance = 1; distance < comm->size && !error; distance *= 2) {
        struct coll_note *all = (struct coll_note *)notes->data;
        size_t kept = leaving.length = 0;
        for (size_t index = 0; index < notes->length / sizeof *all; index++) {
            if (((int64_t)all[index].to + comm->size - comm->rank) % comm->size & distance)
                bytes_append(&leaving, &all[index], sizeof *all);
            else
                all[kept++] = all[index];
        }
        notes->length = kept * sizeof *all;
        error = swap_notes(comm, (int)distance, &leaving, notes);
    }
    bytes_free(&leaving);
    return error;
}
