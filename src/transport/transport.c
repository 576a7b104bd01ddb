#include "transport/transport.h"

#include "base/settings.h"
#include "boot/boot.h"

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
