/* Limits on the processors that a process may use. */
#pragma once

/* An array of this many cpu_set_t holds the 8192 processors that Linux allows. */
enum { PROCESSOR_SETS = 8 };
