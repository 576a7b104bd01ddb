#!/bin/bash
# Each rule of .ci/check-layers fires, and what the rules allow passes.
source "$SOURCE/tests/tools/lib.bash"

# check PATH TEXT
check() {
    mkdir -p "$(dirname "$1")"
    printf '%b\n' "$2" >"$1"
    "$SOURCE/.ci/check-layers" "$1"
}

check src/p2p/a.c '#include "engine/peer.h"\n#include "transport/foreign.h"\n#include <stdio.h>'
expect_failure 'a.c:2: p2p may not include coll/coll.h' check src/p2p/a.c '\n#include "coll/coll.h"'
expect_failure 'may not include mpi.h' check src/p2p/a.c '#include <mpi.h>'
expect_failure 'a tool may not include' check tools/x/a.c '#include "../../src/transport/tcp/tcp.h"'
expect_failure 'not one of the layers' check src/other/a.c ''

for path in src/transport/tcp/a.c src/transport/tcp/deep/a.h src/transport/transports.c; do
    check "$path" '#include "transport/tcp/tcp.h"'
done
for path in src/world/a.c tools/x/a.c src/transport/verbs/a.c src/transport/a.h; do
    expect_failure 'private to the transport tcp' check "$path" '#include "transport/tcp/tcp.h"'
done
expect_failure 'private to the transport tcp' check src/transport/a.h '#include "tcp/deep/a.h"'

check src/transport/packets.h 'enum packet_kind { PACKET_ONE, PACKET_KINDS };'
check src/rma/a.c 'enum { PACKET_HEADER_MAX = 48 };\nint kinds[] = {PACKET_ONE, PACKET_TWO};'
for text in 'enum { PACKET_NEW };' 'enum k {\n A, /* B */\n PACKET_NEW = 9 };' '#define PACKET_NEW 9' \
    'enum { NEW = PACKET_ONE + 1 };'; do
    expect_failure 'packet kinds are declared only in' check src/rma/a.c "$text"
done

check src/rma/a.c '/* A guest. */ int discard, doorbell, claim; char *text = "a \\" card";'
for text in 'struct guest;' 'int tcp_guests;' 'enum { GUEST_KNOWN };' 'int isGuest;'; do
    expect_failure "a.c:1: the word 'guest' is retired" check src/rma/a.c "$text"
done
expect_failure "the word 'parcel' is retired" check tools/x/parcel.h ''
