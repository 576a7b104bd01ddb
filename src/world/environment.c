/* How this process was started, and where. */
#include "base/error.h"
#include "boot/boot.h"
#include "world/runtime.h"
#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

int get_processor_name(const char **name) {
    static struct utsname system;
    if (!system.nodename[0]) uname(&system);
    *name = system.nodename;
    return SL_SUCCESS;
}

/* Words parted by spaces, cut to the length of an info value. */
static void join_arguments(int argc, char **argv, char text[SL_MAX_INFO_VAL]) {
    int length = 0;
    text[0] = '\0';
    for (int i = 1; i < argc && length < SL_MAX_INFO_VAL; i++)
        length += snprintf(text + length, (size_t)(SL_MAX_INFO_VAL - length), "%s%s",
                           i > 1 ? " " : "", argv[i]);
}

static const char *own_arguments(char text[SL_MAX_INFO_VAL]) {
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0) return "";
    ssize_t length = read(file, text, SL_MAX_INFO_VAL - 1);
    close(file);
    if (length <= 0) return "";
    text[length] = '\0';
    ssize_t first = (ssize_t)strlen(text) + 1;
    for (ssize_t i = first; i < length - 1; i++)
        if (!text[i]) text[i] = ' ';
    return first < length ? text + first : "";
}

static const char *name_of(const struct errhandler *handler) {
    return handler == &errors_return  ? "mpi_errors_return"
           : handler == &errors_abort ? "mpi_errors_abort"
                                      : "mpi_errors_are_fatal";
}

static int describe_process(int argc, char **argv, struct info *info) {
    char command[SL_MAX_INFO_VAL], text[SL_MAX_INFO_VAL], directory[SL_MAX_INFO_VAL];
    bool given = argv && argc > 0;
    snprintf(command, sizeof command, "%s", given ? argv[0] : program_invocation_name);
    if (given) join_arguments(argc, argv, text);
    const char *arguments = given ? text : own_arguments(text);
    struct utsname system;
    uname(&system);
    const struct hint facts[] = {
        {"command", command},
        {"argv", *arguments ? arguments : NULL},
        {"host", system.nodename},
        {"arch", system.machine},
        {"wdir", getcwd(directory, sizeof directory)},
        {"mpi_initial_errhandler", name_of(runtime_initial_errhandler())},
        {"mpi_memory_alloc_kinds", MEMORY_KINDS},
    };
    int error = SL_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(facts) && !error; i++)
        if (facts[i].initial) error = info_set(info, facts[i].key, facts[i].initial);
    return error;
}

int describe_job(int thread_level) {
    int error = describe_process(0, NULL, &info_env);
    if (!error)
        error =
            info_set_number(&info_env, "maxprocs", job.program_size ? job.program_size : job.size);
    return error ? error : info_set(&info_env, "thread_level", thread_level_name(thread_level));
}

int info_create_env(int argc, char **argv, struct info **info) {
    struct info *made;
    int error = info_create(&made);
    if (!error) error = describe_process(argc, argv, made);
    return info_hand_over(made, error, info);
}
