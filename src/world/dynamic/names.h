/* Published names. */
#pragma once

/* Withdraws those that this process still has. */
void names_close(void);
