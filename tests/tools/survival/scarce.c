/* For LD_PRELOAD. Refuses the allocation or mapping numbered SCARCE_FROM, and with SCARCE_FOR_GOOD
 * all later ones too. It says so, which tells a run that never got that far. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);

static long first_refused;
static bool for_good;

__attribute__((constructor)) static void start_counting(void) {
    const char *from = getenv("SCARCE_FROM");
    first_refused = from ? strtol(from, NULL, 10) : 0;
    for_good = getenv("SCARCE_FOR_GOOD");
    unsetenv("LD_PRELOAD");
}

static bool refuses(void) {
    static const char notice[] = "scarce: refused\n";
    static atomic_long count;
    long number = first_refused ? ++count : -1;
    if (number == first_refused && write(STDERR_FILENO, notice, sizeof notice - 1) < 0) abort();
    if (number < first_refused || (number > first_refused && !for_good)) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t bytes) {
    return refuses() ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
    return refuses() ? NULL : __libc_calloc(count, bytes);
}

void *realloc(void *old, size_t bytes) {
    return refuses() ? NULL : __libc_realloc(old, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    return refuses() ? NULL : __libc_memalign(alignment, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return (*memory = aligned_alloc(alignment, bytes)) ? 0 : ENOMEM;
}

void *mmap(void *address, size_t bytes, int access, int flags, int fd, off_t offset) {
    return refuses() ? MAP_FAILED
                     : (void *)syscall(SYS_mmap, address, bytes, access, flags, fd, offset);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
