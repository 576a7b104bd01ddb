#!/bin/bash
# Settings reach the tools from each source, and mistakes in them are reported.
# shellcheck disable=SC2016  # a tune file expands nothing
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

expect_contains "$(sluice info --mca orte_tmpdir_base /tmp)" \
    $'no effect in Sluice\n  orte_tmpdir_base  (--mca orte_tmpdir_base)'

# In a job, one process speaks for all.
program=$PROGRAMS/standard/programs/whereabouts
expect_status 0 mpirun -n 3 --mca spin_tiem 1 --mca mpi_show_mca_params enviro,file "$program"
expect_equal "$(grep -c "did you mean 'spin_time'" <<<"$output")" 1
expect_equal "$(grep -c "eager_limit = 4 ($PWD/.sluice/settings.conf:2)" <<<"$output")" 1
expect_failure "bad value '12x' for FLOW_BUDGET" env SLUICE_FLOW_BUDGET=12x "$program"

# show_settings chooses by source.
shown_in_job() {
    SLUICE_SPIN_TIME=9 mpirun -n 2 --mca show_settings "$1" "$program" 2>&1 |
        grep -oE '(eager_limit|flow_budget|spin_time) = ' | grep -c "$2" || true
}
expect_equal "$(shown_in_job file eager_limit) $(shown_in_job file 'spin_time\|flow')" '1 0'
expect_equal "$(shown_in_job enviro spin_time) $(shown_in_job enviro 'eager\|flow')" '1 0'
expect_equal "$(shown_in_job default flow_budget) $(shown_in_job default spin_time)" '1 0'

# Tune files come between the variables and the usual files, and reach ranks in another folder.
mkdir elsewhere
printf '%s\n' '-x ONE=1 --mca eager_limit 21 -x "TWO=a  $b"' '-x SLUICE_SPIN_TIME=5' >first
printf '%s\n' 'eager_limit = 22' 'flow_budget = 1m' '-x ONE=0 -x THREE=3' >second
expect_status 0 mpirun -n 1 -wdir elsewhere --tune first,second --mca show_settings changed "$program"
expect_contains "$output" "eager_limit = 21 ($PWD/first:1)"
expect_contains "$output" "flow_budget = 1m ($PWD/second:2)"
expect_contains "$output" 'spin_time = 5 (variable SLUICE_SPIN_TIME)'
expect_equal "$(mpirun -n 1 -am second --tune first -x THREE=4 printenv ONE TWO THREE)" $'1\na  $b\n4'
expect_contains "$(sluice info --tune first spin_time)" 'spin_time = 5  (variable SLUICE_SPIN_TIME)'
expect_failure "cannot read $PWD/missing" mpirun --tune missing true

# What a value overrides is shown beneath it.
expect_equal "$(SLUICE_EAGER_LIMIT=8 sluice info --tune first eager_limit | sed -n 1,4p)" \
    "eager_limit = 8  (variable SLUICE_EAGER_LIMIT)
    Overrides 21  ($PWD/first:1)
    Overrides 4  ($PWD/.sluice/settings.conf:2)
    Overrides 3  ($PWD/.openmpi/mca-params.conf:2)"
