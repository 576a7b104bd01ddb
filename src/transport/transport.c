#include "transport/transport.h"

packet_handler *packet_handlers[PACKET_KINDS];
