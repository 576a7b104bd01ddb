/* The limit on open files. */
#pragma once

/* Raises the soft limit, so that connections do not use up what the program counts on. */
void descriptors_allow_for_peers(int peers);
