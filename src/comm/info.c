#include "comm/info.h"

#include "base/error.h"
#include "base/word.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct info info_env = {.object = OBJECT_PREDEFINED(OBJECT_INFO, 0x131)};

struct info_entry {
    const char *key; /* First, so that the tree can be searched with a plain pointer. */
    char *value;
    size_t place;
    char text[]; /* Of the key. */
};

static int compare(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const struct info_entry *entry_at(const struct info *info, size_t number) {
    return CONTAINER_OF(indexed_list_at(&info->entries, number), struct info_entry, place);
}

static void free_entry(void *entry) {
    free(((struct info_entry *)entry)->value);
    free(entry);
}

void info_clear(struct info *info) {
    tdestroy(info->by_key, free_entry);
    info->by_key = NULL;
    indexed_list_clear(&info->entries);
}

static void destroy(struct object *object) {
    info_clear((struct info *)object);
    object_delete(object);
}

int info_create(struct info **info) {
    *info = object_new(sizeof **info, OBJECT_INFO, destroy);
    return *info ? SL_SUCCESS : SL_ERR_NO_MEM;
}

int info_free(struct info *info) {
    if (info == &info_env) return FAIL(SL_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    object_release(&info->object);
    return SL_SUCCESS;
}

int info_hand_over(struct info *made, int error, struct info **info) {
    if (!error)
        *info = made;
    else if (made)
        info_free(made);
    return error;
}

int info_dup(const struct info *info, struct info **copy) {
    struct info *made;
    int error = info_create(&made);
    for (size_t i = 0; i < info->entries.count && !error; i++) {
        const struct info_entry *entry = entry_at(info, i);
        error = info_set(made, entry->key, entry->value);
    }
    return info_hand_over(made, error, copy);
}

static struct info_entry *find(const struct info *info, const char *key) {
    struct info_entry **node = info ? tfind(&key, &info->by_key, compare) : NULL;
    return node ? *node : NULL;
}

const char *info_lookup(const struct info *info, const char *key) {
    const struct info_entry *entry = find(info, key);
    return entry ? entry->value : NULL;
}

static const char SPACES[] = " \t\r\n";

static bool is_blank(const char *text) {
    return !text[strspn(text, SPACES)];
}

bool info_says(const struct info *info, const char *key, const char *word) {
    const char *value = info_lookup(info, key);
    if (!value) return false;
    value += strspn(value, SPACES);
    return !strncasecmp(value, word, strlen(word)) && is_blank(value + strlen(word));
}

bool info_flag(const struct info *info, const char *key, bool otherwise) {
    return info_says(info, key, "true") || (otherwise && !info_says(info, key, "false"));
}

bool info_number(const struct info *info, const char *key, int base, int64_t *number) {
    const char *text = info_lookup(info, key);
    if (!text) return false;
    char *end;
    *number = strtoll(text, &end, base);
    return end != text && is_blank(end);
}

static int check_key(const char *key) {
    size_t length = strlen(key);
    if (length > 0 && length < SL_MAX_INFO_KEY) return SL_SUCCESS;
    return FAIL(SL_ERR_INFO_KEY, "the key has %zu characters; it must have 1 to %d", length,
                SL_MAX_INFO_KEY - 1);
}

static struct info_entry *append(struct info *info, const char *key) {
    size_t bytes = strlen(key) + 1;
    struct info_entry *entry = calloc(1, sizeof *entry + bytes);
    if (!entry) return NULL;
    entry->key = memcpy(entry->text, key, bytes);
    if (tsearch(entry, &info->by_key, compare) &&
        indexed_list_append(&info->entries, &entry->place))
        return entry;
    tdelete(entry, &info->by_key, compare);
    free(entry);
    return NULL;
}

int info_set(struct info *info, const char *key, const char *value) {
    int error = check_key(key);
    if (error) return error;
    if (strlen(value) > SL_MAX_INFO_VAL)
        return FAIL(SL_ERR_INFO_VALUE, "the value of \"%s\" has %zu characters; the limit is %d",
                    key, strlen(value), SL_MAX_INFO_VAL);
    char *copy = strdup(value);
    struct info_entry *entry = find(info, key);
    if (copy && !entry) entry = append(info, key);
    if (!copy || !entry) {
        free(copy);
        return FAIL(SL_ERR_NO_MEM, "out of memory for info key \"%s\"", key);
    }
    free(entry->value);
    entry->value = copy;
    return SL_SUCCESS;
}

int info_set_number(struct info *info, const char *key, int64_t value) {
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%" PRId64, value);
    return info_set(info, key, text);
}

int info_delete(struct info *info, const char *key) {
    int error = check_key(key);
    if (error) return error;
    struct info_entry *entry = find(info, key);
    if (!entry) return FAIL(SL_ERR_INFO_NOKEY, "the info has no key \"%s\"", key);
    tdelete(entry, &info->by_key, compare);
    indexed_list_remove(&info->entries, &entry->place);
    free_entry(entry);
    return SL_SUCCESS;
}

int info_get_valuelen(const struct info *info, const char *key, int *length, int *found) {
    int error = check_key(key);
    if (error) return error;
    const char *value = info_lookup(info, key);
    *found = value != NULL;
    if (value) *length = (int)strlen(value);
    return SL_SUCCESS;
}

int info_get(const struct info *info, const char *key, int length, char *value, int *found) {
    int whole;
    int error = info_get_valuelen(info, key, &whole, found);
    if (!error && *found) snprintf(value, (size_t)length + 1, "%s", info_lookup(info, key));
    return error;
}

int text_report(const char *text, int *room, char *to) {
    if (*room < 0)
        return FAIL(SL_ERR_ARG, "the buffer's length is %d; it must not be negative", *room);
    if (*room > 0 && !to)
        return FAIL(SL_ERR_ARG, "the buffer of %d bytes is a null pointer", *room);
    *room = snprintf(to, (size_t)*room, "%s", text) + 1;
    return SL_SUCCESS;
}

int info_get_string(const struct info *info, const char *key, int *room, char *value, int *found) {
    int whole;
    int error = info_get_valuelen(info, key, &whole, found);
    return error || !*found ? error : text_report(info_lookup(info, key), room, value);
}

int info_get_nthkey(const struct info *info, int n, const char **key) {
    if (n < 0 || (size_t)n >= info->entries.count)
        return FAIL(SL_ERR_ARG, "there is no key number %d; the info has %zu, numbered from 0", n,
                    info->entries.count);
    *key = entry_at(info, (size_t)n)->key;
    return SL_SUCCESS;
}

/* Of a comma list such as "system,mpi:alloc_mem". */
static bool names_only_our_memory(const char *kinds) {
    for (; *(kinds += strspn(kinds, ", ")); kinds += strcspn(kinds, ","))
        if (word_choice(MEMORY_KINDS, (struct word){kinds, strcspn(kinds, ",: ")}) < 0)
            return false;
    return true;
}

/* NULL if the hint is absent or is to be ignored. */
static const char *value_to_keep(const struct hint *hint, const struct info *given) {
    const char *value = info_lookup(given, hint->key);
    if (!value || !strcmp(hint->key, "mpi_memory_alloc_kinds")) return NULL;
    if (!strcmp(hint->key, "mpi_assert_memory_alloc_kinds"))
        return names_only_our_memory(value) ? value : NULL;
    if (!hint->initial || strcmp(hint->initial, "false") != 0) return value;
    return info_says(given, hint->key, "true")    ? "true"
           : info_says(given, hint->key, "false") ? "false"
                                                  : NULL;
}

int info_keep_hints(const struct hint *known, const struct info *given, struct info **kept) {
    int error = SL_SUCCESS;
    for (; given && known->key && !error; known++) {
        const char *value = value_to_keep(known, given);
        if (value && !*kept) error = info_create(kept);
        if (value && !error) error = info_set(*kept, known->key, value);
    }
    return error;
}

int info_set_hints(struct info *info, const struct hint *known, const struct info *kept) {
    int error = SL_SUCCESS;
    for (; known->key && !error; known++) {
        const char *value = info_lookup(kept, known->key);
        if (value || known->initial)
            error = info_set(info, known->key, value ? value : known->initial);
    }
    return error;
}

int info_report_hints(const struct hint *known, const struct info *kept, struct info **report) {
    struct info *made;
    int error = info_create(&made);
    return info_hand_over(made, error ? error : info_set_hints(made, known, kept), report);
}
