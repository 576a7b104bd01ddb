#include "diagnose/own_stack.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

enum { FRAMES = 128 };

/* Null unless this process is CPython. Its own crash handler calls them, without the GIL. */
__attribute__((weak)) void *PyGILState_GetThisThreadState(void);
__attribute__((weak)) void _Py_DumpTraceback(int file, void *thread);

bool own_stack_may_be_python(void) {
    return _Py_DumpTraceback;
}

bool own_stack_in_python(char text[PYTHON_STACK_BYTES]) {
    void *thread = _Py_DumpTraceback ? PyGILState_GetThisThreadState() : NULL;
    int file = thread ? memfd_create("traceback", MFD_CLOEXEC) : -1;
    if (file < 0) return false;
    _Py_DumpTraceback(file, thread);
    ssize_t length = pread(file, text, PYTHON_STACK_BYTES - 1, 0);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

struct walk {
    struct snapshot *snapshot;
    bool in_handler;
    int depth;
    uintptr_t last;
    const struct link_map *named;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    static char path[PATH_MAX], python[PYTHON_STACK_BYTES]; /* A signal stack may be small. */
    struct walk *walk = argument;
    int is_running_there;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_running_there);
    address -= !is_running_there;
    walk->in_handler &= !is_running_there;
    Dl_info symbol;
    struct link_map *module;
    /* A function that calls itself counts once, so that an overflowed stack shows its start. */
    if (walk->in_handler || address == walk->last ||
        !dladdr1((void *)address, &symbol, (void **)&module, RTLD_DL_LINKMAP) || !module)
        return _URC_NO_REASON;
    if (runs_python(symbol.dli_sname) && own_stack_in_python(python) &&
        snapshot_add_python(walk->snapshot, 0, python))
        return _URC_END_OF_STACK;
    if (module != walk->named &&
        !realpath(*module->l_name ? module->l_name : "/proc/self/exe", path))
        snprintf(path, sizeof path, "%s (deleted)", symbol.dli_fname);
    walk->named = module;
    walk->last = address;
    snapshot_add_frame(walk->snapshot, 0, path, address - module->l_addr);
    return ++walk->depth < FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Not backtrace, whose first call loads a library, and so needs a sound heap. */
void own_stack_add(struct snapshot *snapshot, bool interrupted) {
    _Unwind_Backtrace(add_frame, &(struct walk){.snapshot = snapshot, .in_handler = interrupted});
}
