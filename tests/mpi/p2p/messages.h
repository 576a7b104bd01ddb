/* Recognisable messages, and checks on them, for the point-to-point tests. */
#pragma once

#include "mpi/check.h"

#define WORLD MPI_COMM_WORLD

enum { GUARD_BYTES = 64, GUARD = 0xa5, SIGNAL_TAG = 32000 };

/* One size for each path: empty, within a cache line, eager, and by rendezvous. */
static const int SOME_SIZES[] = {0, 8, 3000, 300000};

static inline int next_rank(void) {
    return (rank + 1) % size;
}

static inline int previous_rank(void) {
    return (rank + size - 1) % size;
}

/* Has no short period, so a piece that lands in the wrong place shows. */
static inline unsigned char pattern_byte(size_t index, int seed) {
    return (unsigned char)(((uint32_t)index + (uint32_t)seed * 7919U) * 2654435761U >> 24);
}

/* Room for a message, with guard bytes in it and after it. */
static inline unsigned char *make_room(size_t bytes) {
    return memset(test_allocate(bytes + GUARD_BYTES, 1), GUARD, bytes + GUARD_BYTES);
}

static inline void fill_message(unsigned char *data, size_t bytes, int seed) {
    for (size_t i = 0; i < bytes; i++) data[i] = pattern_byte(i, seed);
}

static inline unsigned char *make_message(size_t bytes, int seed) {
    unsigned char *data = make_room(bytes);
    fill_message(data, bytes, seed);
    return data;
}

static inline void check_guard(const unsigned char *guard) {
    for (int i = 0; i < GUARD_BYTES; i++) CHECK_EQUAL(guard[i], GUARD);
}

static inline void check_message(const unsigned char *data, size_t bytes, int seed) {
    size_t intact = 0;
    while (intact < bytes && data[intact] == pattern_byte(intact, seed)) intact++;
    CHECK_EQUAL(intact, bytes);
    check_guard(data + bytes);
}

static inline void check_status(const MPI_Status *status, int source, int tag, int bytes) {
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    CHECK_EQUAL(status->MPI_SOURCE, source);
    CHECK_EQUAL(status->MPI_TAG, tag);
    CHECK_EQUAL(count, bytes);
}

static inline void check_empty_status(const MPI_Status *status) {
    check_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}

static inline bool was_cancelled(const MPI_Status *status) {
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static inline void send_message(int bytes, int seed, int destination, int tag) {
    unsigned char *data = make_message(bytes, seed);
    MPI_Send(data, bytes, MPI_BYTE, destination, tag, WORLD);
    free(data);
}

static inline void receive_message(int bytes, int seed, int source, int tag) {
    MPI_Status status;
    unsigned char *room = make_room(bytes);
    MPI_Recv(room, bytes, MPI_BYTE, source, tag, WORLD, &status);
    check_status(&status, source, tag, bytes);
    check_message(room, bytes, seed);
    free(room);
}

static inline void send_int(int value, int destination, int tag) {
    MPI_Send(&value, 1, MPI_INT, destination, tag, WORLD);
}

static inline int receive_int(int source, int tag) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
    return value;
}

static inline void send_signal(int destination) {
    send_int(0, destination, SIGNAL_TAG);
}

static inline void await_signal(int source) {
    receive_int(source, SIGNAL_TAG);
}

static inline bool is_complete(MPI_Request *request) {
    int complete;
    MPI_Test(request, &complete, MPI_STATUS_IGNORE);
    return complete;
}

static inline bool is_waiting(int source, int tag) {
    int found;
    MPI_Iprobe(source, tag, WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

/* Attaches a buffer for buffered sends that the standard says is just large enough. */
static inline void attach_buffer(int messages, int bytes_each) {
    int bytes = messages * (bytes_each + MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach(test_allocate(bytes, 1), bytes);
}

/* Overwrites the buffer, so that a message still in it would be damaged. */
static inline void detach_buffer(void) {
    void *buffer;
    int bytes;
    MPI_Buffer_detach(&buffer, &bytes);
    explicit_bzero(buffer, bytes);
    free(buffer);
}
