/* Each rank starts its best network, and the job votes. If that has failed anywhere, all drop it,
 * one says why, and they go on to the next. A library has to serve every rank, but hosts with verbs
 * can use TCP for those without. */
#include "transport/choice.h"

#include "base/error.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/directory.h"
#include "transport/fabric/fabric.h"
#include "transport/ucx/ucx.h"
#include "transport/verbs/verbs.h"

#include <stdio.h>

enum { FABRIC, UCX, VERBS, NONE };

static const struct transport *const candidates[] = {
    [FABRIC] = &fabric_transport, [UCX] = &ucx_transport, [VERBS] = &verbs_transport};
static const char *const titles[] = {[FABRIC] = "libfabric", [UCX] = "UCX", [VERBS] = "verbs"};

/* A word of the vote has a network in its upper half, and the rank that gave it in the lower. */
enum { BEST, WORST, FAILED };

static uint64_t word_for(int network) {
    return (uint64_t)network << 32 | (uint32_t)job.rank;
}

static int network_in(uint64_t word) {
    return (int)(word >> 32);
}

int network_choose(const struct transport_host *host, const struct transport **chosen) {
    char failure[1024] = "";
    bool tried = false;
    for (int own = 0;;) {
        while (!tried && own < NONE) {
            bool suits = !job.survives || candidates[own]->abandon;
            if (!suits && settings_wish(candidates[own]->name) == WISH_ONLY)
                return FAIL(SL_ERR_OTHER,
                            "%s cannot outlive a dead rank; let the setting `transports` allow "
                            "verbs or TCP",
                            titles[own]);
            int error = suits ? candidates[own]->open(host, &tried) : SL_SUCCESS;
            if (error && !tried) return error;
            snprintf(failure, sizeof failure, "%s", error ? error_detail() : "");
            own += !tried;
        }
        uint64_t vote[VOTE_WORDS] = {[BEST] = word_for(own),
                                     [WORST] = word_for(NONE - own),
                                     [FAILED] = word_for(*failure ? own : NONE)};
        int error = directory_vote(vote), best = network_in(vote[BEST]);
        if (error) return error;
        bool failed = best < NONE && network_in(vote[FAILED]) == best;
        if (!failed && (best >= VERBS || NONE - network_in(vote[WORST]) == best)) {
            *chosen = own < NONE ? candidates[own] : NULL;
            return SL_SUCCESS;
        }
        if (own == best && settings_wish(candidates[own]->name) == WISH_ONLY)
            return FAIL(SL_ERR_OTHER, "not all ranks can use %s; give all the same settings",
                        titles[own]);
        if ((uint32_t)vote[failed ? FAILED : WORST] == (uint32_t)job.rank)
            warn_user("this job does without %s, since rank %d on %s cannot use it: %s",
                      titles[best], job.rank, boot_host_name(job.host),
                      failed ? failure : "its hardware, libraries or settings differ");
        if (own != best) continue;
        if (!*failure) candidates[own]->close();
        *failure = '\0';
        tried = false;
        own++;
    }
}
