# Ranks find the network that works, and use the one that the user chooses.
source "$SOURCE/tests/tools/tcp/lib.bash"
on_hosts 2

# The addresses that a job's connections use, and those that it listens on.
addresses() { sed 's/^::ffff://; s/ .*//' | sort -u | xargs; }
used() { mpirun -H node1,node2 "$@" "$ring" | grep -v listens | addresses; }
listened_on() { mpirun -H node1:2,node2 "$@" "$ring" | grep listens | addresses; }

# Both hosts get a bridge with one and the same address, a network that leads nowhere, and a
# second one that works.
on node1 ip link add second type veth peer name second netns "$(</run/hosts/node2/pid)"
for n in 1 2; do
    on "node$n" ip -batch - <<END
link add bridge0 up type veth peer name container
link add nowhere up type veth peer name end
link set container up
link set end up
link set second up
address add 198.51.100.1/25 dev bridge0
address add 198.51.100.20$n/25 dev nowhere
address add 203.0.113.$n/24 dev second
address add 2001:db8::$n/64 dev second nodad
END
done
is_running() { on "$1" ip -o link show second | grep -q 'state UP'; }
eventually 5 is_running node1
eventually 5 is_running node2

first='192.0.2.1 192.0.2.2' second='203.0.113.1 203.0.113.2'
expect_equal "$(used)" "$first"
expect_equal "$(used --mca btl_tcp_if_include bridge0,nowhere,second,eth0)" "$second"
expect_equal "$(used --mca btl_tcp_if_include 203.0.113.0/24)" "$second"
expect_equal "$(used --mca btl_tcp_if_include 2001:db8::/32)" '2001:db8::1 2001:db8::2'
expect_equal "$(used --mca btl_tcp_if_exclude 'lo, eth*')" "$second"

expect_equal "$(listened_on --mca tcp_include 203.0.113.0/24)" "$second"
expect_equal "$(listened_on --mca btl self,tcp --mca tcp_exclude 'eth*,bridge0,nowhere')" \
    "2001:db8::1 2001:db8::2 $second"
if built_with FABRIC; then
    expect_equal "$(FI_PROVIDER=tcp listened_on --mca mtl ofi --mca tcp_include 203.0.113.0/24)" "$second"
fi

SLUICE_TCP_INCLUDE=203.0.113.0/24 start 1 -n 1 "$PROGRAMS/standard/programs/two-ports"
expect_equal "$(ss -Hltn 'sport != 22' | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }')" 203.0.113.1
read -r _ closed open <log
"$PROGRAMS/standard/programs/two-ports" "$closed" "$open"
finish 0

ports=(--mca btl_tcp_port_min_v4 20000 --mca btl_tcp_port_range_v4 2)
expect_equal "$(mpirun -H node1:2,node2 "${ports[@]}" "$ring" | sed -n 's/^:: \(.*\) listens/\1/p' | sort | xargs)" \
    '20000 20000 20001'
expect_failure 'any port from 20000 to 20001' mpirun -H node1:3,node2 "${ports[@]}" "$ring"

expect_failure 'tcp_include is "eth9"' mpirun -H node1,node2 --mca tcp_include eth9 "$ring"
expect_failure '"192.0.2.0/33", which is neither' \
    mpirun -H node1,node2 --mca tcp_exclude 192.0.2.0/33 "$ring"
expect_failure 'cannot reach rank' \
    mpirun -H node1,node2 --mca tcp_include nowhere,bridge0 --mca tcp_timeout 1 "$ring"
expect_contains "$output" 'tried 198.51.100.20'
