#include "diagnose/snapshot.h"

void snapshot_add_frame(struct snapshot *snapshot, int thread, const char *path, uint64_t address) {
    struct bytes *paths = &snapshot->paths;
    size_t at = 0;
    while (at < paths->length && strcmp(paths->data + at, path) != 0)
        at += strlen(paths->data + at) + 1;
    if (at == paths->length) bytes_append(paths, path, strlen(path) + 1);
    struct frame frame = {address, (uint32_t)at, thread};
    bytes_append(&snapshot->frames, &frame, sizeof frame);
}

bool snapshot_add_python(struct snapshot *snapshot, int thread, char *traceback) {
    size_t before = snapshot->frames.length;
    for (char *line; (line = strsep(&traceback, "\n")) && traceback;)
        if (strstr(line, PYTHON_FRAME) == line) snapshot_add_frame(snapshot, thread, line, 0);
    return snapshot->frames.length > before;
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
