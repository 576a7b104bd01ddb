/* Making texts, which the caller frees. Lack of memory is fatal, so these suit only start-up and
 * the tools. */
#pragma once

#include "base/compiler.h"

#include <stdarg.h>

char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_format_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
