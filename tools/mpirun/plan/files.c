/* Host files, in Open MPI's dialect and MPICH's, and rank files. */
#include "base/error.h"
#include "plan/hosts.h"
#include "plan/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_MAX_BYTES = 64 << 20, READ_BYTES = 64 << 10 };

struct reading {
    const struct host_list *allocation;
    struct host_list *hosts;
    struct rank_file *ranks;
    int line;
};

static int read_file(const char *path, struct bytes *text) {
    FILE *file = fopen(path, "re");
    if (!file) return FAIL(SL_ERR_ARG, "cannot read %s: %s", path, strerror(errno));
    size_t got;
    bool has_zero;
    do {
        char *block = bytes_reserve(text, READ_BYTES);
        text->length += got = fread(block, 1, READ_BYTES, file);
        has_zero = memchr(block, '\0', got);
    } while (got == READ_BYTES && !has_zero && text->length <= FILE_MAX_BYTES);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure) return FAIL(SL_ERR_ARG, "cannot read %s: %s", path, strerror(failure));
    if (has_zero)
        return FAIL(SL_ERR_ARG, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    if (text->length > FILE_MAX_BYTES)
        return FAIL(SL_ERR_ARG, "%s is larger than %d MiB", path, FILE_MAX_BYTES >> 20);
    bytes_append(text, "", 1);
    return SL_SUCCESS;
}

static bool starts(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* The length of the space that starts here: also a byte-order mark, a no-break space or DOS's end
 * of file. 0 if there is none. */
static size_t space_at(const char *text) {
    static const char *const spaces[] = {" ", "\t", "\f", "\x1a", "\xef\xbb\xbf", "\xc2\xa0"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (*text == *spaces[i] && starts(text, spaces[i])) return strlen(spaces[i]);
    return 0;
}

/* Copies a line without its comments, with one space between words and none around "=". Returns
 * where the next line starts. */
static const char *tidy_line(const char *text, bool *in_comment, struct bytes *line) {
    const char *end = text + strcspn(text, "\r\n");
    bool gap = false;
    line->length = 0;
    while (text < end) {
        size_t skipped = space_at(text);
        if (starts(text, *in_comment ? "*/" : "/*")) {
            *in_comment = !*in_comment;
            skipped = 2;
        } else if (*in_comment) {
            skipped = 1;
        } else if (*text == '#' || starts(text, "//")) {
            break;
        }
        if (!skipped && gap && line->length && *text != '=' && line->data[line->length - 1] != '=')
            bytes_append(line, " ", 1);
        if (!skipped) bytes_append(line, text, 1);
        gap = skipped;
        text += skipped ? skipped : 1;
    }
    bytes_append(line, "", 1);
    return end + (starts(end, "\r\n") ? 2 : *end != '\0');
}

static int for_each_line(const char *path, struct reading *reading,
                         int (*take)(struct reading *reading, char *line)) {
    struct bytes text = {0}, line = {0};
    int error = read_file(path, &text);
    bool in_comment = false;
    for (const char *next = text.data; !error && *next;) {
        next = tidy_line(next, &in_comment, &line);
        reading->line++;
        if (*line.data && take(reading, line.data))
            error = FAIL(SL_ERR_ARG, "%s:%d: %s", path, reading->line, error_detail());
    }
    if (!error && in_comment) error = FAIL(SL_ERR_ARG, "%s: a /* comment is never closed", path);
    bytes_free(&text);
    bytes_free(&line);
    return error;
}

/* Whether a key is one of the names, which have spaces around them. */
static bool is_key(const char *key, const char *names) {
    char plain[32] = " ";
    size_t length = 1;
    for (; *key && length < sizeof plain - 2; key++)
        if (*key != '-' && *key != '_') plain[length++] = *key;
    plain[length] = ' ';
    return strcasestr(names, plain);
}

static int take_host_field(struct host *host, char *field, int *slots) {
    const char *key = strsep(&field, "="), *value = field ? field : "";
    int port, *number = is_key(key, " slots cpu count ") ? slots
                        : is_key(key, " port ")          ? &port
                                                         : NULL;
    if (is_key(key, " maxslots maxcpu maxcount slotsmax cpumax countmax "))
        number = &host->max_slots;
    if (is_key(key, " user username ")) return host_set_user(host, value);
    if (field && is_key(key, " binding ifhn ")) return SL_SUCCESS;
    if (!number)
        return FAIL(SL_ERR_ARG,
                    "unknown word \"%.80s\"; a line has one host, then any of slots=N, "
                    "max_slots=N, user=NAME and port=N",
                    key);
    if (number == slots && *slots) return FAIL(SL_ERR_ARG, "the slots are given twice");
    int most = number == &port ? UINT16_MAX : RANKS_MAX;
    if (!text_to_int(value, 1, number) || *number > most)
        return FAIL(SL_ERR_ARG, "%s must be a whole number from 1 to %d, not \"%.80s\"", key, most,
                    value);
    if (number == &port) {
        free(host->port);
        host->port = text_copy(value);
    }
    return SL_SUCCESS;
}

static int take_host_line(struct reading *reading, char *line) {
    const char *first = strsep(&line, " ");
    struct host *host;
    int slots, error = host_parse(first + (*first == '^'), reading->allocation, &host, &slots);
    if (error) return error;
    if (slots) reading->hosts->bare_means_cores = false; /* HOST:N is MPICH's. */
    host->is_excluded |= *first == '^';
    int earlier_maximum = host->max_slots;
    for (char *field; !error && (field = strsep(&line, " "));)
        error = take_host_field(host, field, &slots);
    if (error) return error;
    if (host->max_slots && slots > host->max_slots)
        return FAIL(SL_ERR_ARG, "slots=%d is more than max_slots=%d", slots, host->max_slots);
    if (!slots && !earlier_maximum) slots = host->max_slots;
    return host_list_add(reading->hosts, host, slots);
}

int host_file_read(struct host_list *list, const char *path, const struct host_list *allocation) {
    list->bare_means_cores = !list->is_mpich;
    int error = for_each_line(path, &(struct reading){allocation, .hosts = list}, take_host_line);
    return error || list->count ? error : FAIL(SL_ERR_ARG, "%s names no host", path);
}

static int take_rank_line(struct reading *reading, char *line) {
    const char *first = strsep(&line, " "), *number = strsep(&line, "="),
               *name = strsep(&line, " ");
    const char *key = strsep(&line, "="), *slots = line ? line : "";
    int rank, count;
    bool has_slots =
        key && is_key(key, " slot slots ") && *slots && !slots[strspn(slots, "0123456789,-:;*")];
    if (!is_key(first, " rank ") || !name || !text_to_int(number, 0, &rank) || (key && !has_slots))
        return FAIL(SL_ERR_ARG,
                    "expected \"rank N=HOST slot=LIST\", where LIST is like 0-2 or 1:0,1");
    if (rank >= RANKS_MAX)
        return FAIL(SL_ERR_ARG, "ranks go up to %d, not %d", RANKS_MAX - 1, rank);
    struct rank_file *file = reading->ranks;
    while (file->count <= rank)
        file->ranks = array_grow(file->ranks, file->count++, sizeof *file->ranks);
    struct placement *placement = &file->ranks[rank];
    if (placement->line)
        return FAIL(SL_ERR_ARG, "rank %d was placed on line %d already", rank, placement->line);
    *placement = (struct placement){.slots = text_copy(slots), .line = reading->line};
    return host_parse(name, reading->allocation, &placement->host, &count);
}

int rank_file_read(struct rank_file *file, const char *path, const struct host_list *allocation) {
    int error = for_each_line(path, &(struct reading){allocation, .ranks = file}, take_rank_line);
    return error || file->count ? error : FAIL(SL_ERR_ARG, "%s places no rank", path);
}
