/* `mpirun --agent`: what runs on another host. */
#pragma once

/* Serves its parent over standard input and output, and opens no port. */
_Noreturn void agent_run(void);
