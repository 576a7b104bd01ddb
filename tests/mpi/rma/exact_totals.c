/* Accumulates are exact on every kind of window, in every kind of epoch. */
/* test: ranks=1,2,9,5 */
#include "random_updates.h"

int main(void) {
    return run_random_updates();
}
