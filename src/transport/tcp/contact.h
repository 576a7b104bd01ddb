/* A contact says how to reach one process. */
#pragma once

#include "boot/boot.h"
#include "transport/tcp/address.h"
#include "transport/transport.h"

enum { CONTACT_KEY_BYTES = JOB_SECRET_BYTES, CONTACT_HOST_TEXT = 72, PROCESS_TEXT = 128 };

/* The key for the members of joined groups. Each port has its own, under the port's number. */
enum { MEMBERS_KEY = 0 };

struct contact {
    process_id process;
    uint8_t key[CONTACT_KEY_BYTES]; /* What a client has to prove that it knows. */
    uint32_t key_number;            /* Which of its keys for other jobs that is. */
    char host[CONTACT_HOST_TEXT];
    uint16_t port;
    struct addresses addresses; /* With none, it is reached by loopback. */
};

/* Listens, and gives the directory the place. Every rank of the job calls this, or none does. */
int contacts_publish(void);

/* The contact of a rank of this job, after directory_publish. It holds the job's secret, so it must
 * never be sent anywhere. */
void contact_of_rank(int rank, struct contact *contact);

/* This process's contact for other jobs, which lets them in until it is withdrawn. Unless it is to
 * be used `from_afar`, it may be good on this host only. */
int contact_issue(bool from_afar, uint32_t key_number, struct contact *contact);

/* After the last, the process listens only if its own job needs that. */
void contact_revoke(uint32_t key_number);

/* Leaves on the contact the addresses that are worth trying from this host. */
void contact_choose_addresses(struct contact *contact);

void contacts_close(void);

/* As in "rank 3 on node2". `host` is used only for another job's process, and may be empty. */
const char *process_describe(process_id process, const char *host, char text[PROCESS_TEXT]);
