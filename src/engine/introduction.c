/* Carries the address of a link's end to its peer, over the first endpoint's link. So a network
 * need open an endpoint only once it is used. Both ways touch two endpoints, and so are deferred.
 */
#include "base/deferred.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "engine/deaths.h"
#include "engine/helper.h"
#include "engine/state.h"

#include <stdlib.h>

struct introduction {
    struct packet packet;
    struct sink sink;
    process_id process;
    uint64_t endpoint;
    _Alignas(8) char address[];
};

static struct introduction *introduction_new(process_id process, uint64_t endpoint, size_t bytes) {
    struct introduction *made = must_allocate(1, sizeof *made + bytes, "peers");
    made->process = process;
    made->endpoint = endpoint;
    return made;
}

static struct peer *peer_named(const struct introduction *introduction) {
    int number = (int)introduction->endpoint;
    return peer_on_rail(peer_at(engine_use_endpoint(number % ENDPOINTS), introduction->process),
                        number / ENDPOINTS);
}

/* The helper looks out for the answer, since packets may be waiting for it. */
static void send_own(void *argument) {
    struct introduction *own = argument;
    if (!process_is_dead(own->process) && ++peer_named(own)->introductions_due == 1)
        helper_duty_begin(FIRST_ENDPOINT);
    if (peer_post(peer_of(own->process), &own->packet)) free(own);
}

void introduction_send(struct link *link, const void *address, size_t bytes) {
    struct introduction *own = introduction_new(link->process, (uint64_t)link->endpoint, bytes);
    own->packet = (struct packet){.payload = buffer_of_bytes(own->address, bytes),
                                  .sent = packet_free,
                                  .kind = PACKET_INTRODUCTION,
                                  .header_bytes = sizeof own->endpoint};
    memcpy(own->packet.header, &own->endpoint, sizeof own->endpoint);
    memcpy(own->address, address, bytes);
    defer(send_own, own);
}

static void take(void *argument) {
    struct introduction *far = argument;
    struct peer *peer = process_is_dead(far->process) ? NULL : peer_named(far);
    if (peer && peer->introductions_due-- == 1) helper_duty_end(FIRST_ENDPOINT);
    if (peer && peer->link.transport->introduced)
        peer->link.transport->introduced(&peer->link, far->address, far->sink.buffer.bytes);
    free(far);
}

static void filled(struct sink *sink) {
    defer(take, CONTAINER_OF(sink, struct introduction, sink));
}

static void cut(struct sink *sink) {
    free(CONTAINER_OF(sink, struct introduction, sink));
}

struct sink *introduction_arrived(struct link *from, uint8_t kind, const void *header,
                                  const void *payload, size_t bytes) {
    (void)kind, (void)payload;
    uint64_t endpoint = *(const uint64_t *)header;
    if (process_job(from->process) != job.id || !endpoint || bytes > ADDRESS_MAX ||
        endpoint >= TRANSPORT_ENDPOINTS || endpoint % ENDPOINTS >= (uint64_t)transports_endpoints())
        return NULL;
    struct introduction *far = introduction_new(from->process, endpoint, bytes);
    far->sink = (struct sink){buffer_of_bytes(far->address, bytes), filled, cut};
    return &far->sink;
}
