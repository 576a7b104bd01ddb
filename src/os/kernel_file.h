/* The short texts in /proc and /sys. */
#pragma once

#include "base/compiler.h"

/* Reads the file that the format names. False, with `text` empty, if there is nothing to read. */
PRINTF_LIKE(3, 4) bool kernel_file_read(char *text, size_t room, const char *format, ...);
