# Made-up adapters, on top of the verbs tests' mock device.
source "$SOURCE/tests/tools/verbs/lib.bash"
export SLUICE_NETWORK_ROOT=$scratch/root

no_adapters() { rm -rf "$SLUICE_NETWORK_ROOT"; }

# adapter NAME DRIVER LINK-LAYER [RATE [PROCESSORS [STATE]]]
adapter() {
    local folder=$SLUICE_NETWORK_ROOT/sys/class/infiniband/$1
    mkdir -p "$folder"/{device,ports/1} "$SLUICE_NETWORK_ROOT/dev/infiniband"
    touch "$SLUICE_NETWORK_ROOT/dev/infiniband/uverbs0"
    printf 'DRIVER=%s\nPCI_CLASS=20700\n' "$2" >"$folder/device/uevent"
    echo "$3" >"$folder/ports/1/link_layer"
    echo "${4:-100} Gb/sec (4X EDR)" >"$folder/ports/1/rate"
    echo "${5:-0-4095}" >"$folder/device/local_cpulist"
    echo "${6:-4: ACTIVE}" >"$folder/ports/1/state"
    if [[ $2 == iw_* ]]; then echo '4: RNIC'; else echo '1: CA'; fi >"$folder/node_type"
}

# state TRANSPORT [ARGUMENT]...: what `sluice info` says of it, with any line on one-sided calls.
state() { sluice info "${@:2}" | grep -A1 "^  $1 "; }
