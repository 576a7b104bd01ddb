/* A queue in shared memory with one reader. A pair's ring has one writer; an inbox has many.
 *
 * Each entry is a cell of one cache line, holding its own "ready" mark, a packet's header and, if
 * it fits, the payload. So a short message costs one line's journey. Longer payloads go in pieces
 * through the data area, one cell for each, and both sides work out where by the same rule. A
 * piece may also lie in a shuttle, which its cell names.
 *
 * The writer's release store of a cell's label publishes the cell and its data. The reader's
 * release store of `consumed` hands them back. */
#pragma once

#include "base/copy.h"
#include "host/shuttle.h"
#include "host/waiters.h"
#include "os/peer_copy.h"

#include <assert.h>
#include <stdatomic.h>

enum { RING_CELLS = 512, CELL_BODY = 56 };

enum cell_form {
    CELL_WHOLE,  /* The body is the header and then the whole payload. */
    CELL_FIRST,  /* The body is the header and, at its end, the payload's length. */
    CELL_MORE,   /* A further piece of the sender's current payload. */
    CELL_SWITCH, /* The sender's next cell is in the pair ring numbered `kind`. */
};

/* A cell's first word holds this, above a byte that differs from the cell's last use. */
struct label {
    uint8_t form, kind;
    uint8_t detail;  /* With CELL_WHOLE, the header's length. Or an enum trial, or IN_SHUTTLE. */
    uint16_t sender; /* Its local rank. */
    uint16_t bytes;  /* Of payload in this cell or its piece. */
};

enum { IN_SHUTTLE = TRIAL_STREAMED + 1 };

/* Shorter pieces are never streamed, and gain nothing from a shuttle. */
enum { LONG_PIECE = 1024 };

/* A trial's time or a shuttle's offset lies in the cell here, just before a first piece's total. */
enum { CELL_NOTE = CELL_BODY - 2 * sizeof(int64_t) };

struct cell {
    _Atomic uint64_t label;
    char body[CELL_BODY];
};

/* How many cells and data bytes have ever gone through, modulo 2^32. */
struct position {
    uint32_t cells, data;
};

/* Lines with different writers are two apart, since processors fetch them in pairs. */
struct ring {
    struct waiters writers;                             /* Those who found no room. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t consumed; /* A position, by the reader. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t reserved; /* One by an inbox's writers. */
    atomic_int holder; /* See ring_writer's `guarded`. One more than a local rank, or 0. */
    _Alignas(2 * CACHE_LINE) atomic_bool wants_streaming; /* By the reader, seldom. */
    /* In an inbox, those of its endpoint. The first is read at every send, and seldom written. */
    _Alignas(2 * CACHE_LINE) struct doorbell doorbell;
    _Alignas(2 * CACHE_LINE) atomic_bool reader_waits;
    atomic_int reader_yielded_on; /* One more than the processor, or 0. */
    /* The first share a page with the lines above, so a rank that says little touches only one. */
    _Alignas(2 * CACHE_LINE) struct cell cells[RING_CELLS];
    _Alignas(4096) char data[];
};

struct ring_writer {
    struct ring *ring;
    struct position next;     /* In a pair's ring. */
    struct position consumed; /* As last seen, so that the reader's line is seldom fetched. */
    uint32_t data_bytes;      /* A power of two. */
    uint32_t long_pieces;     /* Sent so far, for taking turns at trials. */
    bool shared;
    /* Where ranks may die, an inbox's writers take turns from reserving to publishing. So the
     * reader can tell whose a cell is that will never be filled. */
    bool guarded;
    struct doorbell *doorbell; /* The reader's. */
    struct shuttles *shuttles; /* NULL if the pair uses none. */
};

struct ring_reader {
    struct ring *ring;
    struct position next;
    uint32_t data_bytes;
    struct shuttles *shuttles;
};

static inline bool ring_streams(const struct ring *ring) {
    return atomic_load_explicit(&ring->wants_streaming, memory_order_relaxed);
}

static inline uint8_t ring_lap(uint32_t cells) {
    return (uint8_t)(cells / RING_CELLS + 1);
}

/* Where a piece starts. It is never split at the end of the data area. */
static inline uint32_t ring_place_piece(uint32_t data, uint32_t bytes, uint32_t data_bytes) {
    uint32_t left = data_bytes - (data & (data_bytes - 1));
    return bytes <= left ? data : data + left;
}

static inline struct cell *ring_cell(struct ring *ring, uint32_t cells) {
    return &ring->cells[cells % RING_CELLS];
}

/* Words are put together by shifts. Loading one from smaller stores would have to wait until those,
 * and the slow store to the cell before them, had left the processor (stream-tiny). */
static ALWAYS_INLINE void ring_publish(struct ring *ring, uint32_t cells, struct label label) {
    uint64_t word = ring_lap(cells) | (uint64_t)label.form << 8 | (uint64_t)label.kind << 16 |
                    (uint64_t)label.detail << 24 | (uint64_t)label.sender << 32 |
                    (uint64_t)label.bytes << 48;
    atomic_store_explicit(&ring_cell(ring, cells)->label, word, memory_order_release);
}

static inline uint64_t position_word(struct position position) {
    return position.cells | (uint64_t)position.data << 32;
}

static inline struct position position_of(uint64_t word) {
    return (struct position){(uint32_t)word, (uint32_t)(word >> 32)};
}

/* The next cell, or NULL if it is not ready. */
static ALWAYS_INLINE const struct cell *ring_peek(const struct ring_reader *reader,
                                                  struct label *label) {
    struct cell *cell = ring_cell(reader->ring, reader->next.cells);
    uint64_t word = atomic_load_explicit(&cell->label, memory_order_acquire);
    *label = (struct label){(uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24),
                            (uint16_t)(word >> 32), (uint16_t)(word >> 48)};
    return (uint8_t)word == ring_lap(reader->next.cells) ? cell : NULL;
}

/* The length of the whole payload that a CELL_FIRST opens. */
static inline size_t cell_total(const struct cell *cell) {
    size_t total;
    memcpy(&total, cell->body + CELL_BODY - sizeof total, sizeof total);
    return total;
}

static inline int64_t cell_note(const struct cell *cell) {
    int64_t note;
    memcpy(&note, cell->body + CELL_NOTE, sizeof note);
    return note;
}

static inline void cell_set_note(struct cell *cell, int64_t note) {
    memcpy(cell->body + CELL_NOTE, &note, sizeof note);
}

static inline enum trial label_trial(struct label label) {
    return label.detail == IN_SHUTTLE ? TRIAL_NONE : label.detail;
}

/* The piece that belongs to the next cell. It stays valid until `ring_leave_piece`. */
static inline const char *ring_take_piece(struct ring_reader *reader, struct label label) {
    if (label.detail == IN_SHUTTLE)
        return segment_at((segment_offset)cell_note(ring_cell(reader->ring, reader->next.cells)));
    uint32_t bytes = label.bytes;
    uint32_t start = ring_place_piece(reader->next.data, bytes, reader->data_bytes);
    reader->next.data = start + (uint32_t)round_up(bytes, CACHE_LINE);
    return reader->ring->data + (start & (reader->data_bytes - 1));
}

static inline void ring_leave_piece(struct ring_reader *reader, struct label label,
                                    const char *piece) {
    if (label.detail == IN_SHUTTLE)
        shuttle_keep(reader->shuttles, (segment_offset)(piece - segment_base));
    else if (label.bytes >= LONG_PIECE && reader->shuttles)
        shuttle_earn(reader->shuttles);
}

static inline void ring_advance(struct ring_reader *reader) {
    assert(ring_peek(reader, &(struct label){0}));
    reader->next.cells++;
    atomic_store_explicit(&reader->ring->consumed, position_word(reader->next),
                          memory_order_release);
}

static inline void ring_consume(struct ring_reader *reader) {
    ring_advance(reader);
    waiters_wake(&reader->ring->writers);
}

/* Claims a cell and a piece of `bytes` (which may be 0), or returns false if there is no room. */
bool ring_reserve(struct ring_writer *writer, uint32_t bytes, struct position *place);

void ring_end_turn(struct ring *ring);

/* Claims a cell with a shuttle, for a piece that follows a header of this length. Returns where to
 * put the piece, or NULL if there is no shuttle or no cell. */
char *ring_reserve_shuttle(struct ring_writer *writer, size_t header_bytes, size_t bytes,
                           struct position *place);

/* The reader copies one piece out while the writer copies the next in. Shorter ones start that
 * sooner, but lose more in cells and fences (shm/pingpong-mid, shm/halo-mid). */
enum { PIECE_BYTES = 16 << 10 };

/* Each piece costs a distant reader some 0.3 us, which counts for more in a long payload than the
 * wait for the first (shm/pingpong-large). */
static inline uint32_t ring_piece_bytes(const struct ring_writer *writer, size_t total) {
    enum { LONG_PAYLOAD = 256 << 10 };
    return total >= LONG_PAYLOAD && !writer->shared ? SHUTTLE_BYTES : PIECE_BYTES;
}

enum { PIECES_PER_TRIAL = 127 };

/* The writer puts a trial's time in the cell. The reader adds its own, and says which way won. */
static inline enum trial ring_next_trial(const struct ring_writer *writer) {
    return trial_at(writer->long_pieces + 1, PIECES_PER_TRIAL);
}

static inline char *ring_piece_at(const struct ring_writer *writer, struct position place) {
    return writer->ring->data + (place.data & (writer->data_bytes - 1));
}

static inline void cell_open_payload(struct cell *cell, const void *header, size_t header_bytes,
                                     size_t total) {
    copy_short(cell->body, header, header_bytes);
    memcpy(cell->body + CELL_BODY - sizeof total, &total, sizeof total);
}

/* Sends a packet whose payload is one piece, if there is room and no trial is due. */
bool ring_send_piece(struct ring_writer *writer, uint8_t kind, const void *header,
                     size_t header_bytes, const void *payload, size_t bytes);

/* Sends a packet that fits in one cell, if it is sure of room. `writer` is a link's `ring`. */
static ALWAYS_INLINE bool ring_send_short(struct ring_writer *writer, uint8_t kind,
                                          const void *header, size_t header_bytes,
                                          const void *payload, size_t bytes) {
    assert(!writer->shared && header_bytes + bytes <= CELL_BODY);
    uint32_t cells = writer->next.cells;
    struct ring *ring = writer->ring;
    if (UNLIKELY(cells - writer->consumed.cells >= RING_CELLS)) return false;
    struct cell *cell = ring_cell(ring, cells);
    writer->next.cells = cells + 1;
    copy_short(cell->body, header, header_bytes);
    copy_short(cell->body + header_bytes, payload, bytes);
    ring_publish(ring, cells,
                 (struct label){.form = CELL_WHOLE,
                                .kind = kind,
                                .detail = (uint8_t)header_bytes,
                                .bytes = (uint16_t)bytes});
    doorbell_ring(writer->doorbell);
    return true;
}
