# Each of the transport's settings changes what the device is asked to do.
# test: timeout=120
source "$SOURCE/tests/tools/verbs/lib.bash"
headers=72

on_mock 2 "$all_pairs" 8 100
expect_equal "$(most mtu) $(most writes) $(most reads)" "2048 0 0"
expect_between 100 "$(most inline_sends)" 200

on_mock 2 --mca btl_openib_use_eager_rdma 1 --mca btl_openib_max_inline_data 0 \
    --mca btl_openib_mtu 2 "$all_pairs" 8 100
expect_equal "$(most mtu) $(most inline_sends)" "512 0"
expect_between 50 "$(most writes)" 200

# No setting has a rank poll memory that the device may fill out of order.
MOCK_VERBS_UNORDERED=1 on_mock 2 --mca btl_openib_use_eager_rdma 1 "$all_pairs" 800 100
expect_equal "$(most writes)" 0

# The device's limit is found by trial.
on_mock 2 --mca btl_openib_max_inline_data 4096 "$all_pairs" 8 10
expect_between 10 "$(most inline_sends)" 50

on_mock 2 --mca btl_openib_max_send_size 1000 "$all_pairs" 100000 1
expect_between 1000 "$(most largest_send)" $((1000 + headers))

on_mock 2 --mca btl_openib_rndv_eager_limit 3000 --mca btl_openib_eager_limit 4000 "$all_pairs" 5000 3
expect_between 3000 "$(most largest_send)" $((3000 + headers))

on_mock 2 "$all_pairs" 3000000 3
expect_equal "$(most reads)" 9

# A message past the eager limit is announced, asked for and then sent.
on_mock 2 --mca btl_openib_eager_limit 2000 "$all_pairs" 2000 50
expect_between 50 "$(most sends)" 99
on_mock 2 --mca btl_openib_eager_limit 1999 "$all_pairs" 2000 50
expect_between 150 "$(most sends)" 199

# The budget leaves each target as little as in a job of 500 ranks.
for way in put get; do
    on_mock 2 --mca rma_budget 64k "$all_pairs" 2000000 2 $way
    (($(most reads) + $(most writes))) || fail "a long $way did not move by RDMA"
done

# A site's file, as saved on Windows. A setting overrides it.
printf '\xef\xbb\xbf# Ours\r\n[Mock]\r\nVendor_ID = 0x2c9,0x1234\r\nvendor_part_id = 7\r\n%s\r\n' \
    $'mtu = 1024\r\nreceive_queues = P,128,16:S,2048,16\r\nuse_eager_rdma = 1' >site.ini
on_mock 2 --mca btl_openib_device_param_files site.ini "$all_pairs" 8 100
expect_equal "$(most mtu) $(most queue_pairs) $(($(most writes) > 0))" "1024 3 1"
on_mock 2 --mca btl_openib_device_param_files site.ini --mca btl_openib_mtu 1 "$all_pairs" 8 1
expect_equal "$(most mtu)" 256

refused() { expect_failure "$1" with_mock mpirun -n 2 --mca btl self,openib "${@:2}" "$all_pairs" 8 1; }
refused "queue 2, 'S,2048,16,16': low is 16, and must be less than num (16)" \
    --mca btl_openib_receive_queues P,128,16:S,2048,16,16
refused "verbs_eager_limit is 8192, and must be at most the size of the last receive queue (4096)" \
    --mca btl_openib_receive_queues S,4096,16 --mca btl_openib_eager_limit 8192
MOCK_VERBS_NO_XRC=1 refused "the device has no XRC" --mca btl_openib_receive_queues X,4096,16
refused "mock0:1: it is not active" --mca btl_openib_if_exclude mock0:2
expect_contains "$output" "mock0:2: the setting verbs_exclude names it"
