/* The keeper: the process that starts and watches one host's ranks. */
#pragma once

/* Serves the parent at the other end of the socket, and removes every rank when that closes. */
_Noreturn void keeper_run(int parent);
