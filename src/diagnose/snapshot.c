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

void snapshot_free(struct snapshot *snapshot) {
    bytes_free(&snapshot->items);
    bytes_free(&snapshot->scopes);
    bytes_free(&snapshot->frames);
    bytes_free(&snapshot->paths);
    *snapshot = (struct snapshot){0};
}
