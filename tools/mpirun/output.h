/* Merges the ranks' output, so that lines stay whole and unfinished ones are seen. */
#pragma once

#include "base/compiler.h"
#include "launch.h"
#include "messages.h"

/* In a pattern, %r is the rank, %R that with leading zeroes, %h its host, %p the host's number, %g
 * 0 for the job, %t the seconds since 1970, %s the stream and %_ a space. Any may be NULL. */
struct output_options {
    const char *tag, *files[2];
    bool has_time;
    bool copies; /* What goes to files is shown too. */
};

/* Returns an error class. The rank that reads mpirun's standard input may be prompting for it. */
int output_open(const struct output_options *given, const struct launch *job);
/* Takes the body of a REPORT_OUTPUT. Returns whether it made sense. */
bool output_take(int node, int rank, struct reader *body);

/* Writes "mpirun: TEXT" to standard error, after all that has been taken. */
void output_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Lets out the lines that wait for an unfinished one. */
void output_finish(void);
