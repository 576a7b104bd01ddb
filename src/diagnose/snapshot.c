#include "diagnose/snapshot.h"

#include <string.h>

void snapshot_add_frame(struct snapshot *snapshot, int thread, const char *path, uint64_t address) {
    struct bytes *paths = &snapshot->paths;
    size_t at = 0;
    while (at < paths->length && strcmp(paths->data + at, path) != 0)
        at += strlen(paths->data + at) + 1;
    if (at == paths->length) bytes_append(paths, path, strlen(path) + 1);
    struct frame frame = {address, (uint32_t)at, thread};
    bytes_append(&snapshot->frames, &frame, sizeof frame);
}

void put_snapshot(struct bytes *bytes, const struct snapshot *snapshot) {
    put_block(bytes, &snapshot->summary, sizeof snapshot->summary);
    put_block(bytes, snapshot->items.data, snapshot->items.length);
    put_block(bytes, snapshot->scopes.data, snapshot->scopes.length);
    put_block(bytes, snapshot->frames.data, snapshot->frames.length);
    put_block(bytes, snapshot->paths.data, snapshot->paths.length);
}

static struct bytes get_array(struct reader *reader, size_t element) {
    struct bytes array = {0};
    size_t length;
    const void *data = get_block(reader, &length);
    if (length % element)
        reader->failed = true;
    else
        bytes_append(&array, data, length);
    return array;
}

static bool is_sound(const struct snapshot *snapshot) {
    const struct summary *summary = &snapshot->summary;
    const struct bytes *paths = &snapshot->paths;
    bool sound = summary->state < STATES && !summary->host[NAME_BYTES - 1] &&
                 !summary->program[NAME_BYTES - 1] &&
                 (!paths->length || !paths->data[paths->length - 1]);
    FOR_EACH_IN (struct item, item, snapshot->items) sound &= item->kind < ITEM_KINDS;
    FOR_EACH_IN (struct scope, scope, snapshot->scopes) sound &= !scope->name[NAME_BYTES - 1];
    FOR_EACH_IN (struct frame, frame, snapshot->frames) sound &= frame->module < paths->length;
    return sound;
}

struct snapshot get_snapshot(struct reader *reader) {
    struct snapshot snapshot = {0};
    get_exactly(reader, &snapshot.summary, sizeof snapshot.summary);
    snapshot.items = get_array(reader, sizeof(struct item));
    snapshot.scopes = get_array(reader, sizeof(struct scope));
    snapshot.frames = get_array(reader, sizeof(struct frame));
    snapshot.paths = get_array(reader, 1);
    reader->failed |= !is_sound(&snapshot);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot) {
    bytes_free(&snapshot->items);
    bytes_free(&snapshot->scopes);
    bytes_free(&snapshot->frames);
    bytes_free(&snapshot->paths);
    *snapshot = (struct snapshot){0};
}
