/* Where Sluice is installed. Found at run time, so that an install can be moved. */
#pragma once

/* The absolute path of the directory that holds bin/ and lib/, or NULL if this code was loaded
 * from neither. Not for two threads at once. */
const char *install_prefix(void);
