# Threads on different communicators have libfabric's endpoints of their own.
# test: timeout=240
source "$SOURCE/tests/tools/fabric/lib.bash"

for provider in tcp shm; do
    expect_status 0 through "$provider" -n 3 --mca network_endpoints 4 --mca fabric_copy_limit 8k \
        "$PROGRAMS/standard/world/endpoints"
done
