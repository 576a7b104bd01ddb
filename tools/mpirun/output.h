/* Merges the ranks' output, so that lines stay whole and unfinished ones are seen. */
#pragma once

#include "base/compiler.h"
#include "messages.h"

enum tag_style { TAG_NONE, TAG_OPEN_MPI, TAG_MPICH };

/* The rank that reads mpirun's standard input may be prompting for it. */
void output_open(enum tag_style style, int input_rank);

/* Takes the body of a REPORT_OUTPUT. Returns whether it made sense. */
bool output_take(int node, int rank, struct reader *body);

/* Writes "mpirun: TEXT" to standard error, after all that has been taken. */
void output_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Lets out the lines that wait for an unfinished one. */
void output_finish(void);
