/* Sessions and their process sets. */
#pragma once

#include "comm/comm.h"
#include "comm/session.h"

enum { PSET_WORLD, PSET_SELF, PSETS };

int session_init(const struct info *info, struct errhandler *handler, struct session **session);
int session_finalize(struct session *session);
int session_get_info(const struct session *session, struct info **info);

/* As in the standard: `*room` is the buffer's size, and becomes the size that the name needs. */
int pset_get_name(int n, int *room, char *name);
int pset_get_info(const char *name, struct info **info);

/* The ranks of this job that make up the named process set. False if there is no such set. */
bool pset_find(const char *name, int *first, int *size);

int group_from_session_pset(struct session *session, const char *name, struct group **group);
