/* Joining a job that another launcher started, by way of its process management interface. */
#pragma once

#include "boot/method.h"

extern const struct boot_method boot_by_pmi;
