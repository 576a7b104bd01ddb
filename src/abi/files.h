/* The file calls that involve error handlers or the program's functions. */
#pragma once

#include "abi/handles.h"

int abi_file_close(struct file *file);
int abi_register_datarep(const char *name, callback *read, callback *write, callback *extent,
                         void *state, bool large);
