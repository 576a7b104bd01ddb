#!/bin/bash
# Settings reach the tools from each source, and mistakes in them are reported.
source "$SOURCE/tests/tools/lib.bash"

# A copy, since the site's files lie beside the tools.
mkdir -p site/bin site/etc .sluice .openmpi
cp "$PREFIX/bin/sluice" site/bin
shown() { site/bin/sluice info "$@" eager_limit | sed -n 1p; }

value=0
for file in site/etc/{openmpi-mca-params,sluice}.conf .openmpi/mca-params.conf .sluice/settings.conf; do
    printf '# A comment\nbtl_sm_eager_limit = %d\n' $((++value)) >"$file"
    expect_equal "$(shown)" "eager_limit = $value  ($PWD/$file:2)"
done
expect_equal "$(SLUICE_EAGER_LIMIT=8k shown)" 'eager_limit = 8k  (variable SLUICE_EAGER_LIMIT)'
expect_equal "$(SLUICE_EAGER_LIMIT=8k shown --mca eager_limit 9)" 'eager_limit = 9  (--mca eager_limit)'
echo 'eager_limit = 10' >site/etc/sluice-override.conf
expect_contains "$(shown --mca eager_limit 9)" 'eager_limit = 10 '

expect_failure "bad value '12x' for eager_limit" sluice info --mca eager_limit 12x
expect_status 0 sluice info --mca btl_vader_eager_limt 1
expect_contains "$output" "did you mean 'btl_vader_eager_limit'?"
expect_status 0 env SLUICE_FLOW_BUGDET=1 sluice info
expect_contains "$output" "did you mean 'flow_budget'?"
for name in osc coll orte_tmpdir_base btl_base_warn_component_unused oob_tcp_if_include; do
    expect_equal "$(sluice info --mca "$name" 1 2>&1 >/dev/null)" ''
done

# In a job, one process speaks for all.
program=$PROGRAMS/standard/programs/whereabouts
expect_status 0 mpirun -n 3 --mca spin_tiem 1 --mca mpi_show_mca_params enviro,file "$program"
expect_equal "$(grep -c "did you mean 'spin_time'" <<<"$output")" 1
expect_equal "$(grep -c "eager_limit = 4 ($PWD/.sluice/settings.conf:2)" <<<"$output")" 1
expect_failure "bad value '12x' for FLOW_BUDGET" env SLUICE_FLOW_BUDGET=12x "$program"
