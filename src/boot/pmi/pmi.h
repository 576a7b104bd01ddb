/* Joining a job that another launcher started, by way of its process management interface. */
#pragma once

#include "boot/way.h"

extern const struct boot_way boot_by_pmi;
