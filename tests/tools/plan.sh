# `sluice plan` shows when the router steps in, and what a large job would need.
source "$SOURCE/tests/tools/lib.bash"
plan() { sluice plan --locked-memory unlimited --descriptors unlimited "$@" | tr -s ' '; }

expect_contains "$(plan --ranks 64)" "needs no network"

output=$(plan --ranks 256 --hosts 16)
expect_contains "$output" $'Over TCP, direct\n connections for each rank 240\n connections for each host 3840'
expect_contains "$(plan --ranks 256 --hosts 16 --descriptors 128)" "Over TCP, routed with degree 8"

output=$(plan --ranks 4096 --hosts 256 --mca btl ^verbs)
expect_contains "$output" $'directly 2048\n gateways on each host 8\n connections for a gateway 2064'
expect_contains "$output" $'each other rank 2048\n hops between hosts, at most 3'
expect_contains "$(plan --ranks 4096 --hosts 256 --mca router on)" $'gateway 16\n connections for each other rank 0'

# Open MPI's old default costs four queue pairs for each peer.
queues=P,128,256,192,128:S,2048,1024,1008,64:S,12288,1024,1008,64:S,65536,1024,1008,64
output=$(plan --ranks 4096 --hosts 256 --mca btl_openib_receive_queues $queues --mca router off \
    --locked-memory 262144)
expect_contains "$output" "queue pairs 16321"
expect_contains "$output" "do not fit the locked-memory limit"

expect_failure "plan needs --ranks" sluice plan
expect_failure "--ranks is '4k', and must be from 1" sluice plan --ranks 4k
expect_failure "must be at most --ranks (2)" sluice plan --ranks 2 --hosts 3
expect_failure "queue 1, 'Q,1,2': the type must be P, S or X" \
    sluice plan --ranks 2 --hosts 2 --mca btl_openib_receive_queues Q,1,2
