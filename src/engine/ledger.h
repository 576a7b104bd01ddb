/* Keeps this rank's account for `mpirun --report`. Call these only if `job.keeps_ledger`. Shared
 * memory then offers no short cut, so the short path needs no test for it. */
#pragma once

#include "boot/boot.h"
#include "boot/ledger.h"
#include "transport/transport.h"

void ledger_open(void);

/* Other jobs' processes are left out. */
COLD void ledger_count_sent(enum ledger_kind kind, process_id to, size_t bytes);
COLD void ledger_count_fetched(process_id from, size_t bytes);
COLD void ledger_count_run(int operation, enum ledger_algorithm algorithm);

/* Hands it in, and clears `job.keeps_ledger`. */
void ledger_close(void);
