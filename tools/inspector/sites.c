#include "sites.h"

#include "places.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int print_with_places(char *text) {
    const char *done = "";
    for (char *open, *close; (open = strstr(text, "[[")) && (close = strstr(open, "]]"));
         text = close + 2) {
        *open = *close = '\0';
        char *path = open + 2, *address = strrchr(path, '+');
        if (address) *address++ = '\0';
        struct snapshot snapshot = {0};
        snapshot_add_frame(&snapshot, 0, path, address ? strtoull(address, NULL, 16) : 0);
        done = say("%s%s%s", done, text,
                   say_place(place_of(&snapshot, (const struct frame *)snapshot.frames.data)));
        snapshot_free(&snapshot);
    }
    return fputs(say("%s%s\n", done, text), stderr) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
