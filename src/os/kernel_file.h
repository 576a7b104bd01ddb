/* The short texts in /proc and /sys. */
#pragma once

#include "base/compiler.h"

/* Reads the file that the format names. Returns its length: 0, with `text` empty, on failure. */
PRINTF_LIKE(3, 4) size_t kernel_file_read(char *text, size_t room, const char *format, ...);
