# What the TCP tests share, on top of mpirun's.
source "$SOURCE/tests/tools/mpirun/lib.bash"
export ring=$PROGRAMS/standard/programs/ring

# on HOST COMMAND...: runs a command in a test host's network.
on() { nsenter --net --target "$(<"/run/hosts/$1/pid")" "${@:2}"; }

# drop_packets HOST RULE: the host drops the incoming packets that the nftables rule matches.
drop_packets() {
    on "$1" nft -f - <<END
flush ruleset
table inet test {
    chain in { type filter hook input priority 0; $2 drop; }
}
END
}
