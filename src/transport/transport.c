#include "transport/transport.h"

#include "base/memory.h"
#include "base/settings.h"
#include "boot/boot.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

packet_handler *packet_handlers[PACKET_KINDS];

bool transport_is_needed(const char *name) {
    return (!name || settings_allow_transport(name)) &&
           (job.host_count > 1 || (job.size > 1 && !settings_allow_transport("shm")));
}

void link_fail(const struct transport_host *host, struct link *link, const char *format, ...) {
    if (link->failed) return;
    link->failed = true;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host->peer_failed(link, text);
}

void sink_free(struct sink *sink) {
    free(sink);
}

void packet_free(struct packet *packet) {
    free(packet);
}

struct packet *packet_copy(const struct packet *packet) {
    size_t bytes = packet->payload.bytes;
    struct packet *copy = must_allocate_bytes(sizeof *copy + bytes, "waiting packets");
    *copy = *packet;
    copy->payload = buffer_of_bytes(copy + 1, bytes);
    copy->sent = packet_free;
    buffer_read(&packet->payload, 0, copy + 1, bytes);
    return copy;
}
