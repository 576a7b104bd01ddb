/* Stands for the verbs transport in a build without rdma-core's headers. */
#include "base/parts.h"
#include "transport/verbs/choice.h"

#if !HAVE_VERBS
int verbs_survey(bool aloud, struct verbs_survey *survey) {
    (void)aloud;
    *survey = (struct verbs_survey){
        .absence = "this Sluice was built without rdma-core's headers (libibverbs-dev)"};
    return SL_SUCCESS;
}

static int open_transport(const struct transport_host *host, bool *used) {
    (void)host;
    return verbs_choose(NULL, used);
}

const struct transport verbs_transport = {.name = "verbs", .open = open_transport};
#endif
