/* `mpirun --agent`: what runs on another host. */
#pragma once

/* Serves its parent over standard input and output, and opens no port. */
/* In a Slurm step it must be told its node. Otherwise pass EVERY_NODE. */
_Noreturn void agent_run(int node);
