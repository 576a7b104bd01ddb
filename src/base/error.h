/* Reporting errors. A core function that can fail returns SL_SUCCESS or an SL_ERR_* class. */
#pragma once

#include "base/compiler.h"
#include "base/constants.h"

/* Records what went wrong for this thread. The front end adds the call and the rank, so the text
 * gives the value, the allowed range and the next step. */
COLD void error_record(const char *format, ...) PRINTF_LIKE(1, 2);

/* Records the text and evaluates to the class: `return FAIL(SL_ERR_RANK, "...", ...);`. */
#define FAIL(class, ...) (error_record(__VA_ARGS__), (class))

/* The text last recorded by this thread, or "". */
const char *error_detail(void);

/* Prints a line on standard error that names this process. */
COLD void warn_user(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints likewise and ends the job. Only for faults that have no caller to return to. */
COLD _Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1, 2);

/* Until this is called, messages name only the program and `fatal` ends only this process. */
void error_join_job(int rank, void (*end_job)(int status));
