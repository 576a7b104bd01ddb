/* A rank that dies of a crash, a fatal error or a time limit's signal leaves a last snapshot. */
#pragma once

/* Takes those of the signals that the program has left at their default. */
void dying_open(void);
void dying_close(void);
