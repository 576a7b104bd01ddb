/* What the runtime tells diagnosis, which lies above it and defines these. */
#pragma once

/* Once point-to-point is open. */
void diagnosis_open(void);

/* An error in the calling thread's MPI call is about to end the job. Works at any time. */
void diagnosis_fatal_error(void);

/* The rank has begun to leave its job. */
void diagnosis_leaving(void);

/* Every rank is known to be leaving. This one posts no packet for diagnosis from now on. */
void diagnosis_close(void);
