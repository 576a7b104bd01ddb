/* Two MPIs in one process, as when a library was built for another interface than the program. A
 * process whose calls would cross from one to the other is stopped as this library loads. */
#pragma once

#include <stdbool.h>

/* Names the two sides, and says whether there are two. It explains the errors of those that meet
 * later, or through a handle alone. */
bool clash_report(void);
