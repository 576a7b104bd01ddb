/* Between Fortran's strings, which are padded with blanks, and C's. */
#include "abi/fortran/support.h"

#include <string.h>

static size_t trimmed_length(const char *text, size_t length) {
    while (length && text[length - 1] == ' ') length--;
    return length;
}

char *sluice_text(struct fortran_call *call, const char *text, size_t length) {
    length = trimmed_length(text, length);
    char *copy = sluice_take(call, (int64_t)length + 1, 1);
    if (!copy) return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *sluice_word(struct fortran_call *call, const char *text, size_t length) {
    for (; length && *text == ' '; length--) text++;
    return sluice_text(call, text, length);
}

/* The words start `step` bytes apart. */
static char **copy_words(struct fortran_call *call, const char *words, size_t length, size_t step,
                         size_t count) {
    char **list = sluice_take(call, (int64_t)count + 1, sizeof *list);
    if (!list) return NULL;
    for (size_t i = 0; i < count; i++) list[i] = sluice_word(call, words + i * step, length);
    list[count] = NULL;
    return list;
}

static char **copy_list(struct fortran_call *call, const char *words, size_t length, size_t step) {
    size_t count = 0;
    while (trimmed_length(words + count * step, length)) count++;
    return copy_words(call, words, length, step, count);
}

char **sluice_words(struct fortran_call *call, const char *words, size_t length, int count) {
    return copy_words(call, words, length, length, count > 0 ? (size_t)count : 0);
}

char **sluice_word_list(struct fortran_call *call, const char *words, size_t length) {
    return words ? copy_list(call, words, length, length) : NULL;
}

char ***sluice_word_lists(struct fortran_call *call, const char *words, size_t length, int count) {
    char ***lists = words ? sluice_take(call, count, sizeof *lists) : NULL;
    for (int i = 0; lists && i < count; i++)
        lists[i] = copy_list(call, words + (size_t)i * length, length, (size_t)count * length);
    return lists;
}

int sluice_pad(char *to, size_t length, const char *from) {
    size_t copied = strnlen(from, length);
    memcpy(to, from, copied);
    memset(to + copied, ' ', length - copied);
    return (int)copied;
}
