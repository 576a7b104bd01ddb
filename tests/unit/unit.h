/* What every unit test includes: cmocka, after the headers that it needs. */
#pragma once

#include "random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Opens a test that has no fixture: `TEST(keeps_order) { ... }`. */
#define TEST(name) static void name(__attribute__((unused)) void **state)
