/* mpirun and mpiexec. messages.h shows how the parts fit together. */
#include "agent.h"
#include "base/error.h"
#include "base/prefix.h"
#include "plumbing/process.h"
#include "report/report.h"
#include "step.h"
#include "supervisor.h"

#include <string.h>

int main(int count, char **arguments) {
    if (!install_prefix()) fatal("this program must stay in the bin folder of its installation");
    if (count == 2 && !strcmp(arguments[1], "--agent")) {
        process_prepare();
        agent_run(EVERY_NODE);
    }
    if (count == 4 && !strcmp(arguments[1], "--step")) {
        process_prepare();
        agent_run(step_run_task(arguments[2], arguments[3]));
    }
    static struct plan plan;
    if (options_parse(arguments + 1, &plan.options) || options_load_defaults(&plan.options) ||
        options_settle(&plan.options) || plan_choose_nodes(&plan) ||
        (plan.options.report && report_check_path(plan.options.report)))
        fatal("%s", error_detail());
    process_prepare();
    supervisor_run(&plan);
}
