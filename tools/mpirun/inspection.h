/* What mpirun does for the inspector. */
#pragma once

#include "launch.h"
#include "route.h"

/* The name of a memory file that mpirun holds open while it has agents. */
#define ROUTE_FILE "sluice-route"

/* Its contents, by which the inspector reaches the same hosts in the same way. */
struct posted_route {
    uint32_t job_id;
    int size;
    const char *program;
    bool starts_here; /* The first node is mpirun's own host. */
    struct route route;
};

void inspection_post_route(const struct launch *launch, const struct route *route,
                           bool starts_here);
struct posted_route get_posted_route(struct reader *reader);

/* For the keeper, whose descendants the ranks let in: starts the inspector's agent on a socket,
 * which the caller then closes. */
void inspection_start_agent(int socket);

/* Has `sluice why` describe the job on standard error, and calls back when it has or cannot. */
void inspection_explain(uint32_t job_id, void (*done)(void));
