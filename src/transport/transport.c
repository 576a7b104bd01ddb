#include "transport/transport.h"

#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"

#include <stdlib.h>
#include <time.h>

packet_handler *packet_handlers[PACKET_KINDS];

bool transport_is_needed(const char *name) {
    return settings_allow_transport(name) &&
           (job.host_count > 1 || (job.size > 1 && !settings_allow_transport("shm")));
}

void transport_let_launcher_speak(void) {
    struct timespec grace = {.tv_sec = LAUNCHER_GRACE_SECONDS};
    while (nanosleep(&grace, &grace)) {
    }
}

void packet_free(struct packet *packet) {
    free(packet);
}

struct packet *packet_copy(const struct packet *packet) {
    size_t bytes = packet->payload.bytes;
    struct packet *copy = must_have(allocate_bytes(sizeof *copy + bytes, "waiting packets"));
    *copy = *packet;
    copy->payload = buffer_of_bytes(copy + 1, bytes);
    copy->sent = packet_free;
    buffer_read(&packet->payload, 0, copy + 1, bytes);
    return copy;
}
