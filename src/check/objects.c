/* Which call made each object that the program holds, and what is left when it finalises. */
#include "check/checked.h"

#include "base/text.h"
#include "boot/boot.h"
#include "comm/attribute.h"
#include "world/world.h"

static struct bytes holdings[OBJECT_KINDS]; /* By index. */

struct holding *holding_of(enum object_kind kind, uint32_t index) {
    struct bytes *table = &holdings[kind];
    size_t slot = index < OBJECT_FIRST_INDEX ? 0 : index - OBJECT_FIRST_INDEX + 1;
    while (table->length <= slot * sizeof(struct holding))
        bytes_append(table, &(struct holding){0}, sizeof(struct holding));
    return (struct holding *)table->data + slot;
}

void check_made(struct checked *checked, struct object *object) {
    if (!object || object_is_predefined(object) || object == (struct object *)comm_parent ||
        (object->kind == OBJECT_DATATYPE && ((struct datatype *)object)->permanent))
        return;
    struct holding *holding = holding_of(object->kind, object->index);
    if (!holding->handles++) holding->site = checked->site;
}

void check_freed(enum object_kind kind, uint32_t index) {
    struct holding *holding = holding_of(kind, index);
    void *state = holding->state;
    if (holding->handles && !--holding->handles) *holding = (struct holding){0};
    if (kind == OBJECT_WINDOW && state) window_log_free(state);
}

static const struct holding *held_at(enum object_kind kind, uint32_t slot) {
    const struct holding *holding = holding_of(kind, OBJECT_FIRST_INDEX + slot);
    return holding->handles && object_tables[kind].slots[slot] ? holding : NULL;
}

static void report_unfinished(const struct checked *last, enum object_kind kind,
                              const struct session *session) {
    for (uint32_t slot = 0; slot < object_tables[kind].used; slot++) {
        const struct checked *each = held_at(kind, slot) ? held_at(kind, slot)->state : NULL;
        if (!each || (kind == OBJECT_REQUEST && !each->active)) continue;
        /* One with no communicator may belong to any session that is still open. */
        if (each->comm ? each->comm->group->session != session
                       : session || object_tables[OBJECT_SESSION].used)
            continue;
        mistake(each->site, NULL, SL_ERR_PENDING, "%s\n  %s began it\n  %s came before its end",
                kind == OBJECT_REQUEST ? "a request was never completed"
                                       : "a matched message was never received",
                each->site->text, last->site->text);
    }
}

static void note_unfreed(void) {
    static const char names[OBJECT_KINDS][16] = {
        [OBJECT_COMM] = "communicator", [OBJECT_GROUP] = "group", [OBJECT_DATATYPE] = "datatype",
        [OBJECT_OP] = "operation",      [OBJECT_INFO] = "info",   [OBJECT_REQUEST] = "request",
        [OBJECT_WINDOW] = "window",     [OBJECT_FILE] = "file"};
    char *text = text_copy("sluice: note: some objects were never freed");
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
        const struct site *site = NULL;
        size_t count = 0;
        for (uint32_t slot = 0; *names[kind] && slot < object_tables[kind].used; slot++)
            if (held_at(kind, slot) && !count++) site = held_at(kind, slot)->site;
        if (!count) continue;
        char *before = text;
        text = text_format("%s\n  %zu %s%s from %s", before, count, names[kind],
                           count == 1 ? "," : "s, one", site->text);
        free(before);
    }
    if (strchr(text, '\n')) sites_print(text);
    free(text);
}

int check_finalizing(struct checked *checked, struct session *session) {
    if (!session && !comm_world.addressable) return SL_SUCCESS;
    /* Libraries clean up in these callbacks. */
    int error = session ? SL_SUCCESS : attribute_delete_all(&comm_self.object);
    if (!error && !session) error = attribute_delete_all(&comm_world.object);
    if (error) return error;
    report_unfinished(checked, OBJECT_REQUEST, session);
    report_unfinished(checked, OBJECT_MESSAGE, session);
    if (!session) error = check_together(checked, &comm_world, 0, true);
    if (error) return error;
    comparisons_await(session);
    orphans_reap();
    if (session) return SL_SUCCESS;
    messages_report_unreceived(checked, &comm_world);
    messages_report_unreceived(checked, &comm_self);
    for (uint32_t slot = 0; slot < object_tables[OBJECT_COMM].used; slot++) {
        struct comm *comm = (struct comm *)object_tables[OBJECT_COMM].slots[slot];
        if (held_at(OBJECT_COMM, slot) && !comm->group->session)
            messages_report_unreceived(checked, comm);
    }
    if (job.rank == 0 && !object_tables[OBJECT_SESSION].used) note_unfreed();
    return SL_SUCCESS;
}
