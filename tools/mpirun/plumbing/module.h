/* Parts of the launcher that need a large library, and are loaded only by jobs that use them. */
#pragma once

/* The table of functions that lib/sluice/NAME.so exports under the name `module`. */
const void *module_load(const char *name);
