/* Turning the system's errors into MPI's. */
#pragma once

#include "base/compiler.h"

int error_class_of_errno(int number);

/* Records "cannot ACTION "NAME": REASON" and returns the class. */
COLD int fail_on_file(int number, const char *action, const char *name);
