# libfabric is loaded only when it is asked for and needed, and a bad choice is explained.
source "$SOURCE/tests/tools/fabric/lib.bash"
pretend_hosts

absent=(--mca fabric_library absent.so)
for choice in 'pml cm' 'pml ^ob1,ucx' 'mtl ofi' 'mtl psm' 'mtl PSM2' 'btl self,vader,ofi' \
    'mtl ofi --mca btl ^ofi'; do
    read -ra words <<<"$choice"
    expect_failure 'cannot load libfabric (absent.so' \
        mpirun -H a,b "${absent[@]}" --mca "${words[@]}" "$act"
done
for choice in 'pml ^ucx' 'pml ob1,cm' 'mtl ^ofi' 'mtl ofi --mca pml ob1' 'btl self,tcp,ofi'; do
    read -ra words <<<"$choice"
    expect_contains "$(sluice info --mca "${words[@]}")" 'used only when asked for'
done
expect_equal "$(mpirun -n 2 "${absent[@]}" --mca pml cm "$act")" '2 ranks, sum 1'

expect_failure 'libfabric has no provider warp; ' through warp -n 2 "$act"
expect_contains "$output" 'tcp;ofi_rxm on lo'
expect_failure 'libfabric has no provider tcp on warp0; ' \
    through tcp --mca fabric_domain warp0 -n 2 "$act"
expect_failure 'libfabric has no provider psm2 that ' \
    mpirun -H a,b -x FI_PROVIDER=tcp --mca mtl psm2 "$act"
expect_contains "$output" 'With FI_PROVIDER as it is set'
expect_equal "$(through 'warp, TCP' -n 2 "$act")" '2 ranks, sum 1'

# A job that a rank starts must not take this job's size and identifiers for the user's choice.
export FI_PSM3_UUID=00000001-0000-4000-8000-000000000001
expect_equal "$(through tcp -n 2 "$act" system 0 'env | grep -E "^FI_(UNIVERSE_SIZE|.*UUID)="')" \
    "FI_PSM3_UUID=$FI_PSM3_UUID"
