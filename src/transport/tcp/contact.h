/* Where this process listens, and where the ranks of its job do. */
#pragma once

#include "transport/blame.h"
#include "transport/foreign.h"

/* Listens, and gives the directory the place. Every rank of the job calls this, or none does. */
int contacts_publish(void);

/* The contact of a rank of this job, after directory_publish. It holds the job's secret, so it must
 * never be sent anywhere. */
void contact_of_rank(int rank, struct contact *contact);

/* Leaves on the contact the addresses that are worth trying from this host. */
void contact_choose_addresses(struct contact *contact);
