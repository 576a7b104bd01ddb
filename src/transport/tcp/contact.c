/* Chooses where to listen, and makes contacts. The directory has each host's addresses and each
 * rank's port. */
#include "transport/tcp/contact.h"

#include "base/error.h"
#include "base/settings.h"
#include "transport/directory.h"
#include "transport/tcp/connector_private.h"

#include <stdio.h>
#include <sys/utsname.h>

static struct {
    bool addresses_known, published;
    struct addresses addresses;
    uint16_t loopback_port, open_port; /* 0 until it is listened on. */
} own;

static int learn_addresses(void) {
    int error = own.addresses_known ? SL_SUCCESS : addresses_of_this_host(&own.addresses, NULL);
    own.addresses_known = !error;
    return error;
}

/* An IPv6 socket takes IPv4 too, but a host without such addresses may have no IPv6 at all. */
static struct in6_addr wildcard(void) {
    for (uint32_t index = 0; index < own.addresses.count; index++)
        if (!IN6_IS_ADDR_V4MAPPED(&own.addresses.at[index])) return in6addr_any;
    return (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff}};
}

static int start_listening(bool from_afar, uint16_t *port) {
    int error = learn_addresses();
    if (error) return error;
    pthread_mutex_lock(&connector_mutex);
    if (from_afar && own.addresses.count && !own.open_port) {
        struct addresses any = {1, {wildcard()}};
        error = listen_on(addresses_are_restricted() ? &own.addresses : &any, &own.open_port);
    } else if (!own.open_port && !own.loopback_port) {
        error = listen_on(&(struct addresses){1, {address_loopback}}, &own.loopback_port);
    }
    pthread_mutex_unlock(&connector_mutex);
    *port = own.open_port ? own.open_port : own.loopback_port;
    return error;
}

int contacts_publish(void) {
    uint16_t port;
    int error = start_listening(job.host_count > 1, &port);
    if (error) return error;
    if (job.host_count > 1 && !own.addresses.count)
        return FAIL(SL_ERR_OTHER,
                    "%s has no network interface that other hosts could reach and that the "
                    "settings allow (tcp_include is \"%s\", tcp_exclude is \"%s\")",
                    boot_host_name(job.host), settings.tcp_include, settings.tcp_exclude);
    own.published = true;
    directory_give(DIRECTORY_TCP, &port, sizeof port, own.addresses.at,
                   own.addresses.count * sizeof *own.addresses.at);
    return SL_SUCCESS;
}

static void start_contact(struct contact *contact, int rank, const char *host) {
    memset(contact, 0, sizeof *contact);
    contact->process = process_of(job.id, rank);
    snprintf(contact->host, sizeof contact->host, "%s", host);
}

void contact_of_rank(int rank, struct contact *contact) {
    start_contact(contact, rank, boot_host_name(boot_host_of(rank)));
    memcpy(contact->key, job.secret, sizeof contact->key);
    struct listing listing = directory_find(DIRECTORY_TCP, rank);
    if (listing.common_bytes > sizeof contact->addresses.at ||
        listing.entry_bytes != sizeof contact->port)
        fatal("the addresses that %s published are damaged", contact->host);
    memcpy(&contact->port, listing.entry, sizeof contact->port);
    bool on_loopback = job.host_count == 1 || !addresses_are_restricted();
    if (boot_host_of(rank) == job.host && on_loopback) return;
    memcpy(contact->addresses.at, listing.common, listing.common_bytes);
    contact->addresses.count = (uint32_t)(listing.common_bytes / sizeof *contact->addresses.at);
}

int contact_issue(bool from_afar, uint32_t key_number, struct contact *contact) {
    struct utsname system; /* Two launchers may know one host by different names. */
    uname(&system);
    start_contact(contact, job.rank, system.nodename);
    int error = start_listening(from_afar, &contact->port);
    if (error) return error;
    if (own.open_port) contact->addresses = own.addresses;
    contact->key_number = key_number;
    pthread_mutex_lock(&connector_mutex);
    memcpy(contact->key, keys_issue(key_number), sizeof contact->key);
    pthread_mutex_unlock(&connector_mutex);
    return SL_SUCCESS;
}

void contact_revoke(uint32_t key_number) {
    pthread_mutex_lock(&connector_mutex);
    if (keys_revoke(key_number) && !own.published) {
        accept_stop_listening();
        own.loopback_port = own.open_port = 0;
    }
    pthread_mutex_unlock(&connector_mutex);
}

/* An address that this host has too, as container bridges do, can only lead back here. */
void contact_choose_addresses(struct contact *contact) {
    struct addresses elsewhere = {0};
    learn_addresses(); /* Without them, all are tried. */
    for (uint32_t index = 0; index < contact->addresses.count; index++)
        if (!addresses_contain(&own.addresses, &contact->addresses.at[index]))
            elsewhere.at[elsewhere.count++] = contact->addresses.at[index];
    if (elsewhere.count) contact->addresses = elsewhere;
    if (!contact->addresses.count) contact->addresses = (struct addresses){1, {address_loopback}};
}
