/* Where in its host this process is bound. hwloc is loaded only when a program asks. */
#pragma once

/* Levels of the hardware, widest first. */
enum { HARDWARE_LEVELS = 9 };

/* Such as "hwloc://Package". */
const char *hardware_level_name(int level);

/* By that name, with or without its prefix and in any letter case; -1 if there is none. */
int hardware_level_named(const char *name);

enum { PLACE_SPANS_SEVERAL = -1, PLACE_LEVEL_ABSENT = -2 };

/* For each level, the number of the one part that holds all the processors of this process. */
int hardware_locate(int places[HARDWARE_LEVELS]);
