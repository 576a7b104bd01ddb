/* The table of all that other launchers read: their flags, and their variables. */
#pragma once

#include <stddef.h>

enum action {
    /* These three store into struct options, at the row's `field`. */
    SET_SWITCH,
    SET_NUMBER,
    SET_TEXT,
    /* These do what their rows say. */
    RANKS,
    WORDS,
    CONFIG_FILE,
    DIRECTORY,
    SEARCH_PATH,
    INITIAL_HANDLER,
    EXPORT,
    GLOBAL_VARIABLE,
    PROGRAM_VARIABLE,
    EXPORT_LIST,
    GLOBAL_LIST,
    UNSET,
    PREPEND,
    APPEND,
    UMASK,
    SETTING,
    TUNE,
    HOSTS,
    MPICH_HOSTS,
    HOST_RANGES,
    HOST_FILE,
    MPICH_HOST_FILE,
    PER_HOST,
    MAP_BY,
    RANK_BY,
    BIND_TO,
    CPU_BIND,
    PIN_DOMAIN,
    PIN_LIST,
    MEMORY_BIND,
    OUTPUT_FOLDER,
    INPUT,
    REPORT_PID,
    KEYWORDS, /* Each item of its value is a row named FLAG:KEYWORD. */
    VERSION,
    HELP,
    PAGE,
    /* The text of these is other flags, in which $1 stands for the value; a reason; advice. */
    SAME_AS,
    NEEDLESS,
    REFUSED,
    HEADING,
};

struct flag {
    enum action action;
    const char *names;  /* NAME=VALUE is a row for that value alone, in any case. */
    const char *values; /* One word for each that it takes. */
    const char *text;
    size_t field;
};

/* Each ends with a row that has no names. A default is a variable or, in lower case, a setting. It
 * counts where the command line, and the defaults before it, are silent. */
extern const struct flag flags[], flag_defaults[];
enum { FLAGS_MAX = 256 };

/* The row for a name and the word after it, which may be NULL. A keyword may be cut short. */
const struct flag *flag_find(const struct flag *table, const char *name, const char *value);
_Noreturn void flags_print_help(void);
_Noreturn void flags_print_page(void);
