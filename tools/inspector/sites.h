/* Names the call sites in a text from a rank: see check/site.h. */
#pragma once

/* Prints it on standard error, in one write. Returns an exit status. */
int print_with_places(char *text);
