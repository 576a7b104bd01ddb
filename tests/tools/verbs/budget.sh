# Verbs is chosen between hosts and stays within its limits, as `sluice plan` says it will.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"
pretend_hosts
between_hosts() { with_mock mpirun -H a:2,b:2,c:2,d:2,e:2,f:2 --mca btl ^tcp "$@"; }

expect_as_planned() {
    expect_equal "$(most queue_pairs)" "$(planned 'queue pairs')"
    expect_between "$(planned 'registered at start')" $(($(most registered) / 1024)) \
        "$(planned 'registered at most')"
}

# A job on one host does not so much as open the device.
with_mock mpirun -n 2 "$all_pairs" 8 1
expect_equal "$(ls "$MOCK_VERBS_FABRIC")" ""

plan=$(MOCK_VERBS_LOCKED_KIB=2048 with_mock sluice plan --ranks 12 --hosts 6)
expect_contains "$plan" "Over verbs, direct"
MOCK_VERBS_LOCKED_KIB=2048 between_hosts "$all_pairs" 4000 1
expect_as_planned

# Per-peer queues do not grow, so the figure is exact.
options=(--mca btl_openib_receive_queues "$per_peer" --mca router_degree 2)
plan=$(with_mock sluice plan --ranks 12 --hosts 6 "${options[@]}")
between_hosts "${options[@]}" "$all_pairs" 4000 1
expect_equal $(($(most registered) / 1024)) "$(planned 'registered at most')"

# With too few queue pairs, or too little locked memory, for all peers, the router steps in.
for limit in MOCK_VERBS_QUEUE_PAIRS=60 MOCK_VERBS_LOCKED_KIB=2048; do (
    export "${limit?}"
    plan=$(with_mock sluice plan --ranks 12 --hosts 6 "${options[@]}")
    expect_contains "$plan" "Over verbs, routed with degree 2"
    between_hosts "${options[@]}" "$all_pairs" 100000 1
    expect_between 4 "$(most queue_pairs)" "$(planned 'queue pairs')"
    expect_equal "$(grep -L 'registered 0' "$MOCK_VERBS_FABRIC"/*.counts | wc -l)" 12
); done

# A limit that is too low is reported with the amount that would do.
plan=$(MOCK_VERBS_LOCKED_KIB=16 with_mock sluice plan --ranks 2 --mca btl self,openib)
needed=$(planned 'limit needed to start')
advice="a rank needs $needed KiB of locked memory, and \`ulimit -l\` allows 16 KiB. Raise memlock"
MOCK_VERBS_LOCKED_KIB=16 expect_failure "$advice" \
    with_mock mpirun -n 2 --mca btl self,openib "$all_pairs" 8 1
MOCK_VERBS_LOCKED_KIB=$needed on_mock 2 "$all_pairs" 1000000 1

# Verbs comes before TCP, which stands in for it if need be.
both=(mpirun -n 2 --mca btl ^shm --mca tcp_include lo "$all_pairs" 8 10)
with_mock "${both[@]}"
expect_between 10 "$(most sends)" 50
MOCK_VERBS_LOCKED_KIB=16 expect_status 0 with_mock "${both[@]}"
expect_equal "$(grep -c 'does without verbs, since rank 0 .* mock0:2' <<<"$output")" 1
expect_contains "$output" "$advice"
