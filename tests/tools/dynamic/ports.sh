# A closed port admits nobody, and a stop on either side does not use up the time to connect.
source "$SOURCE/tests/tools/mpirun/lib.bash"
two_ports=$PROGRAMS/standard/programs/two-ports meet=$PROGRAMS/standard/programs/meet

start 1 -n 1 "$two_ports"
read -r _ closed open <log
"$two_ports" "$closed" "$open"
finish 0

export SLUICE_CONNECT_TIMEOUT=2 SLUICE_TCP_TIMEOUT=1
start 1 -n 1 "$meet" serve name 1
server=$(marked PMI_RANK=0) port=$("$meet" port name)
kill -STOP "$server"
"$meet" dial "$port" &
client=$!
sleep 3
kill -STOP "$client"
kill -CONT "$server"
sleep 3
kill -CONT "$client"
wait "$client"
finish 0
