/* Tries each target on its sample, and on damaged copies. With libFuzzer linked in, the usage is
 * `fuzz TARGET CORPUS FLAG...`, and `fuzz` alone names the targets. */
#include "base/parts.h"
#include "fuzz/fuzz.h"
#include "random.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DAMAGED_COPIES = 300 };

static const struct target *const targets[] = {
#if HAVE_VERBS
    &verbs_fragments,
#endif
    &network_datagrams, &router_packets,       &host_file,  &rank_file,   &host_list,
    &settings_file,     &device_file,          &queue_list, &port_name,   &pmi_answers,
    &launcher_message,  &datatype_description, &tcp_stream, &p2p_packets, &rma_packets};
static const struct target *target;

void fuzz_fail(const char *condition, const char *file, int line) {
    dprintf(STDERR_FILENO, "%s:%d: %s: %s is false\n", file, line, target->name, condition);
    abort();
}

const char *fuzz_file(const char *input, size_t bytes) {
    static int file = -1;
    static char path[64];
    if (file < 0) file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    REQUIRE(pwrite(file, input, bytes, 0) == (ssize_t)bytes && !ftruncate(file, (off_t)bytes));
    return path;
}

/* In memory of just the right size, so that a sanitizer sees any read past it. */
static bool run(const void *input, size_t bytes) {
    char *copy = calloc(bytes + 1, 1);
    REQUIRE(copy);
    bool taken = target->run(memcpy(copy, input, bytes), bytes);
    free(copy);
    return taken;
}

static struct bytes make_sample(void) {
    struct bytes sample = {0};
    if (target->sample)
        bytes_append(&sample, target->sample, strlen(target->sample));
    else
        target->write_sample(&sample);
    return sample;
}

static void silence_parsers(void) {
    stderr = fopen("/dev/null", "w");
}

#ifdef WITH_LIBFUZZER
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t bytes) {
    run(input, bytes);
    return 0;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        if (*count < 3)
            puts(targets[index]->name);
        else if (!strcmp((*arguments)[1], targets[index]->name))
            target = targets[index];
    }
    if (!target) exit(*count >= 3);
    (*arguments)[1] = **arguments;
    --*count, ++*arguments;
    char path[4096];
    snprintf(path, sizeof path, "%s/sample", (*arguments)[1]);
    struct bytes sample = make_sample();
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(sample.data, sample.length, 1, file) && !fclose(file));
    bytes_free(&sample);
    silence_parsers();
    return 0;
}
#else
static void try_briefly(void) {
    uint64_t seed = random_seed();
    for (int copy = 0; copy <= DAMAGED_COPIES; copy++) {
        struct bytes input = make_sample();
        int length = (int)input.length;
        for (int changes = copy ? 1 + random_below(&seed, 3) : 0; changes; changes--)
            input.data[random_below(&seed, length)] =
                (char)(random_below(&seed, 2) ? random_below(&seed, 256)
                                              : input.data[random_below(&seed, length)]);
        bool taken = run(input.data, copy % 4 == 3 ? random_below(&seed, length) : length);
        REQUIRE(copy || taken);
        bytes_free(&input);
    }
}

int main(void) {
    silence_parsers();
    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        target = targets[index];
        pid_t child = fork(); /* Targets set up different jobs. */
        if (child == 0) {
            try_briefly();
            if (target->try_refusals) target->try_refusals();
            return 0;
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
#endif
