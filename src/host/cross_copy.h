/* The kernel's copy between this process and another rank's private memory. */
#pragma once

#include "base/compiler.h"

void cross_copy_open(void);

/* They return false if the kernel refuses, which it may begin to do at any time. */
bool cross_copy_read(int local_rank, void *to, uintptr_t from, size_t bytes);
bool cross_copy_write(int local_rank, uintptr_t to, const void *from, size_t bytes);
