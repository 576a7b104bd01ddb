/* ompi_info's two forms of a line. */
#include "base/text.h"
#include "info/ompi_info.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 24 };

bool parsable;

void print_fact(const char *label, const char *key, const char *format, ...) {
    if (parsable ? !key : !label) return;
    va_list arguments;
    va_start(arguments, format);
    char *value = text_format_list(format, arguments);
    va_end(arguments);
    for (char *ending = value; (ending = strpbrk(ending, "\r\n"));) *ending = ' ';
    if (parsable)
        printf(strchr(value, ':') ? "%s:\"%s\"\n" : "%s:%s\n", key, value);
    else
        printf("%*s%c %s\n", LABEL_WIDTH, label, *label ? ':' : ' ', value);
    free(value);
}

static bool matches(const char *wanted, const char *name) {
    return !strcasecmp(wanted, "all") || !strcasecmp(wanted, name);
}

bool scope_has(struct scope scope, const char *framework, const char *component) {
    return matches(scope.framework, framework) && matches(scope.component, component);
}
