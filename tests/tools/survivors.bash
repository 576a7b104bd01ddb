# expect_survivors LAUNCHER...: for a few seeds, two of five ranks are killed and the rest go on.
expect_survivors() {
    local seed
    for seed in 1 2 3; do
        SLUICE_TEST_SEED=$seed LATEST_DEATH=$((seed * seed * 60)) expect_status 0 "$@" \
            --timeout 30 --with-ft ulfm -n 5 "$PROGRAMS/standard/programs/survivors" file \
            $((seed - 1)) $((seed + 1))
        expect_contains "${output?}" '3 survived'
    done
}
