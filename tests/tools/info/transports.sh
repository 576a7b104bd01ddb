#!/bin/bash
# sluice info says which transports and devices a job would use, and why it passes over the others.
source "$SOURCE/tests/tools/lib.bash"

expect_status 0 sluice info --mca verbs_include none
expect_contains "$output" 'for a job with 2 ranks on 2 hosts'
expect_contains "$output" 'verbs   passed over: '
expect_contains "$output" 'tcp     used between hosts'
expect_contains "$output" 'lo (127.0.0.1): passed over: it reaches only this host'
expect_contains "$output" 'router  passed over: '
expect_contains "$output" 'flow_budget = 40m  (default)'

expect_status 0 sluice info --mca btl ^shm,verbs --mca tcp_exclude '*'
expect_contains "$output" 'shm     passed over: left out by transports = ^shm,verbs  (--mca btl)'
expect_contains "$output" 'tcp     used between all ranks, but no address here can reach another host'

expect_status 0 sluice info --mca mtl ofi --mca fabric_library no-such-library.so
expect_contains "$output" 'tcp     passed over: pml or mtl asks for libfabric'
expect_contains "$output" 'fabric  passed over: '
if built_with FABRIC; then expect_contains "$(grep '^  fabric ' <<<"$output")" no-such-library.so; fi

expect_contains "$(sluice info --ranks 4 --hosts 1 --mca btl ^verbs)" 'tcp     not needed by this job'
expect_contains "$(sluice info --ranks 8192 --hosts 64)" 'router  used: '
expect_equal "$(sluice info _port | grep -o '^[a-z_]*')" $'tcp_first_port\ntcp_port_count'
expect_failure "no setting is called 'colour'" sluice info colour
