/* How a process is named among jobs. */
#pragma once

#include <stdint.h>

/* A job's id above a rank in that job. It means the same in every process. */
typedef uint64_t process_id;

static inline process_id process_of(uint32_t job_id, int rank) {
    return (uint64_t)job_id << 32 | (uint32_t)rank;
}

static inline uint32_t process_job(process_id process) {
    return (uint32_t)(process >> 32);
}

static inline int process_rank(process_id process) {
    return (int)(uint32_t)process;
}
