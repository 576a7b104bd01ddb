/* The defaults, as the inside of an initialiser for struct settings. May be included often. */
#define SETTING_BYTES(name, initial, ...) .name = (initial),
#define SETTING_NUMBER(name, initial, ...) .name = (initial),
#define SETTING_SWITCH(name, initial, ...) .name = (initial),
#define SETTING_CHOICE(name, initial, ...) .name = (initial),
#define SETTING_SUBSET(name, ...) .name = "",
#define SETTING_TEXT(name, initial, ...) .name = (initial),
#include "base/settings/all.def"
