/* Collectives. All ranks first compare their terms with rank 0's, in an allreduce. Then the same
 * collective runs on notes in place of blocks, so that each receiver sees what it will be sent. */
#include "check/checked.h"

#include "comm/topology.h"
#include "world/dynamic/foreign.h"

#include <stdio.h>

/* Combined by bitwise or. Terms differ somewhere if a bit is both in `ones` and in `zeroes`. */
struct claim {
    uint64_t ones, zeroes;
    struct terms terms; /* These two are only rank 0's. */
    char site[SITE_BYTES];
};

struct comparison {
    struct list of_call;
    struct checked *checked; /* NULL once that has ended. */
    const struct site *site;
    struct comm *comm;
    struct request *request;
    int (*judge)(const struct comparison *comparison, struct object *owner);
    struct claim own, all;
    struct terms terms;
    const char *same_name;
    int count;           /* Of blocks to receive. */
    struct note notes[]; /* What is expected of each; what has come for each; what is sent. */
};

void check_same(struct checked *checked, const char *name, int64_t value) {
    checked->terms.same = comm_derive_id(checked->terms.same, &value, sizeof value);
    checked->same_name = name;
}

/* The library allows more than the standard's table, as its peers do. */
static unsigned families_of(enum op_code code) {
    unsigned integers = 1 << FAMILY_C_INTEGER | 1 << FAMILY_FORTRAN_INTEGER | 1 << FAMILY_ADDRESS;
    if (code >= OP_SUM && code <= OP_PROD) return integers | 1 << FAMILY_REAL | 1 << FAMILY_COMPLEX;
    if (code >= OP_BAND && code <= OP_BXOR) return integers | 1 << FAMILY_BYTE;
    if (code < OP_LAND || code > OP_LXOR) return ~0U;
    return 1 << FAMILY_C_INTEGER | 1 << FAMILY_ADDRESS | 1 << FAMILY_LOGICAL |
           1 << FAMILY_SIZED_LOGICAL;
}

int check_reduction(struct checked *checked, struct op *op, int64_t count, struct datatype *type) {
    if (!type) return SL_SUCCESS; /* A bystander in an intercommunicator. */
    int error = reducer_init(&(struct reducer){0}, op, type);
    if (error) return error;
    checked->terms.op = (int32_t)op->code;
    checked->terms.data = signature_of((struct elements){type, count});
    if (count && type->basic && !(families_of(op->code) >> type->basic->family & 1))
        mistake(checked->site, NULL, SL_ERR_OP,
                "the standard does not define %s on %s\n  %s asks for it", op_name(op),
                datatype_name(type->basic), checked->site->text);
    return SL_SUCCESS;
}

void check_reduce_scatter(struct checked *checked, const void *send, void *recv,
                          const int64_t *counts, int64_t count, struct datatype *type,
                          struct comm *comm) {
    int64_t total = 0, own = counts ? counts[comm->rank] : count;
    for (int rank = 0; rank < comm->size; rank++) total += counts ? counts[rank] : count;
    for (int rank = 0; counts && rank < comm->size; rank++)
        check_same(checked, "recvcounts", counts[rank]);
    if (send == COLL_IN_PLACE)
        own = total;
    else
        check_operand(checked, "sendbuf", USE_READ, ONE_BLOCK(send, total, type), 1, NULL);
    check_operand(checked, "recvbuf", USE_WRITE, ONE_BLOCK(recv, own, type), 1, NULL);
}

static struct comparison *comparison_new(struct checked *checked, struct comm *comm, size_t notes) {
    struct comparison *comparison =
        must_allocate(1, sizeof *comparison + notes * sizeof(struct note), "the checker's notes");
    comparison->checked = checked;
    comparison->site = checked->site;
    comparison->comm = checked->comm = comm;
    list_append(&checked->comparisons, &comparison->of_call);
    return comparison;
}

static struct coll_form form_of(struct comparison *comparison, bool blocking) {
    return blocking ? COLL_NOW : (struct coll_form){COLL_NONBLOCKING, &comparison->request};
}

/* A failure, as on a revoked communicator, is left for the program's own collective to meet. */
static void conclude(struct comparison *comparison, int failure) {
    struct checked *checked = comparison->checked;
    struct object *owner = checked ? &comparison->comm->object : NULL;
    int error = failure ? SL_SUCCESS : comparison->judge(comparison, owner);
    if (checked && error) checked->error = error;
    if (comparison->request) request_release(comparison->request);
    list_remove(&comparison->of_call);
    free(comparison);
}

static void completed(struct request *request) {
    conclude(request->listener, request->status.error);
}

static void conclude_in_time(struct comparison *comparison, int failure) {
    struct request *request = comparison->request;
    if (!request || !request_listen(request, completed, comparison))
        conclude(comparison, request ? request->status.error : failure);
}

void comparisons_detach(struct checked *checked, bool wait) {
    while (wait && !list_empty(&checked->comparisons)) {
        struct request *request =
            CONTAINER_OF(checked->comparisons.next, struct comparison, of_call)->request;
        object_retain(&request->object);
        request_wait(request);
        object_release(&request->object);
    }
    LIST_DRAIN (struct comparison, each, &checked->comparisons, of_call) each->checked = NULL;
}

static bool compares_in(const struct request *request, const void *session) {
    return request->completed == completed &&
           ((struct comparison *)request->listener)->comm->group->session == session;
}

void comparisons_await(const struct session *session) {
    requests_await(compares_in, session);
}

enum difference { SAME, IN_ORDER, IN_ROOT, IN_OPERATION, IN_DATA, IN_ARGUMENTS };

static enum difference difference_of(const struct terms *one, const struct terms *other) {
    if (one->call != other->call) return IN_ORDER;
    if (one->root != other->root) return IN_ROOT;
    if (one->op != other->op) return IN_OPERATION;
    if (one->data.hash != other->data.hash || one->data.bytes != other->data.bytes) return IN_DATA;
    return one->same != other->same ? IN_ARGUMENTS : SAME;
}

static struct phrase phrase_of(const struct terms *terms, enum difference difference, bool first) {
    if (difference == IN_DATA) return signature_phrase(terms->data);
    const struct op *op = op_predefined((uintptr_t)terms->op);
    struct phrase phrase;
    if (difference == IN_ROOT)
        snprintf(phrase.text, sizeof phrase.text, "root %d", terms->root);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 difference == IN_OPERATION ? (op ? op_name(op) : "a user's operation")
                 : difference == IN_ORDER   ? "this turn on the communicator"
                 : first                    ? "one value"
                                            : "another");
    return phrase;
}

static int judge_terms(const struct comparison *comparison, struct object *owner) {
    static const char subjects[][16] = {"", "order", "root", "operation", "count or type"};
    static const int classes[] = {SL_SUCCESS, SL_ERR_OTHER,    SL_ERR_ROOT,
                                  SL_ERR_OP,  SL_ERR_TRUNCATE, SL_ERR_ARG};
    const struct claim *all = &comparison->all;
    enum difference difference = difference_of(&all->terms, &comparison->terms);
    if (difference) {
        const char *name = comparison->same_name ? comparison->same_name : "arguments";
        mistake(comparison->site, comm_is_inter(comparison->comm) ? NULL : owner,
                classes[difference],
                "the ranks of a collective disagree on its %s\n  %s has %s\n  %s has %s",
                difference == IN_ARGUMENTS ? name : subjects[difference], all->site,
                phrase_of(&all->terms, difference, true).text, comparison->site->text,
                phrase_of(&comparison->terms, difference, false).text);
        return classes[difference];
    }
    return all->ones & all->zeroes ? FAIL(SL_ERR_NOT_SAME, "other ranks have other arguments")
                                   : SL_SUCCESS;
}

int check_together(struct checked *checked, struct comm *comm, int root, bool blocking) {
    if (comm_has_foreign(comm) || (comm->size == 1 && !comm_is_inter(comm))) return SL_SUCCESS;
    struct comparison *comparison = comparison_new(checked, comm, 0);
    struct terms *terms = &comparison->terms;
    if (!comm_is_inter(comm)) *terms = checked->terms, terms->root = root;
    size_t length = strlen(checked->call);
    if (!strcmp(checked->call + length - 2, "_c")) length -= 2;
    terms->call = comm_derive_id(0, checked->call, length);
    struct claim *own = &comparison->own;
    own->ones = comm_derive_id(0, terms, offsetof(struct terms, data.basic));
    own->zeroes = ~own->ones;
    if (comm->rank == 0) own->terms = *terms, memcpy(own->site, checked->site->text, SITE_BYTES);
    comparison->same_name = checked->same_name;
    comparison->judge = judge_terms;
    conclude_in_time(comparison, coll_allreduce(own, &comparison->all,
                                                sizeof *own / sizeof(uint64_t), DATATYPE(UINT64_T),
                                                OP(BOR), comm, form_of(comparison, blocking)));
    if (!blocking || !checked->error) return SL_SUCCESS;
    /* The ranks that agree with rank 0 leave the report to those that do not. */
    if (!comm_is_inter(comm)) coll_barrier(comm, COLL_NOW);
    return checked->error;
}

static int judge_blocks(const struct comparison *comparison, struct object *owner) {
    for (int i = 0; i < comparison->count; i++) {
        const struct note *own = &comparison->notes[i], *sent = own + comparison->count;
        if (!*own->site || !*sent->site || signatures_match(own->signature, sent->signature))
            continue;
        bool as_long = own->signature.bytes == sent->signature.bytes;
        return mistake(
            comparison->site, owner, as_long ? SL_ERR_TYPE : SL_ERR_TRUNCATE,
            "the ranks of a collective disagree on its %s\n  %s sends %s\n  %s receives %s",
            as_long ? "type signature" : "count", sent->site,
            signature_phrase(sent->signature).text, own->site,
            signature_phrase(own->signature).text);
    }
    return SL_SUCCESS;
}

static int exchange(enum exchange operation, struct note *out, struct note *in, struct comm *comm,
                    int root, struct coll_form form) {
    const struct coll_blocks *one = ONE_BLOCK(out, sizeof *out, DATATYPE(BYTE)),
                             *each = EQUAL_BLOCKS(out, sizeof *out, DATATYPE(BYTE)),
                             *room = ONE_BLOCK(in, sizeof *in, DATATYPE(BYTE)),
                             *rooms = EQUAL_BLOCKS(in, sizeof *in, DATATYPE(BYTE));
    switch (operation) {
    case EXCHANGE_BCAST:
        return coll_bcast_bytes(*out->site ? out : in, sizeof *in, root, comm, form);
    case EXCHANGE_GATHER: return coll_gather(one, rooms, root, comm, form);
    case EXCHANGE_SCATTER: return coll_scatter(each, room, root, comm, form);
    case EXCHANGE_ALLGATHER: return coll_allgather(one, rooms, comm, form);
    case EXCHANGE_ALLTOALL: return coll_alltoall(each, rooms, comm, form);
    default: return coll_neighbor_exchange(each, rooms, comm, form);
    }
}

void check_blocks(struct checked *checked, enum exchange operation, struct comm *comm, int root,
                  bool blocking) {
    if (comm_has_foreign(comm)) return;
    const struct operand *recv = &checked->operands[USE_WRITE],
                         *send = &checked->operands[USE_READ];
    bool to_all = operation == EXCHANGE_ALLGATHER || operation == EXCHANGE_ALLTOALL;
    int first = 0, in = recv->count ? recv->count : 1, out = send->count;
    if (to_all && !send->count) { /* In place. */
        send = recv;
        first = operation == EXCHANGE_ALLGATHER ? comm->rank : 0;
        out = operation == EXCHANGE_ALLGATHER ? 1 : recv->count;
    }
    struct comparison *comparison = comparison_new(checked, comm, 2 * (size_t)in + (size_t)out + 1);
    struct note *expected = comparison->notes, *come = expected + in, *sent = come + in;
    for (int i = 0; i < recv->count; i++)
        note_fill(&expected[i], checked->site, operand_block(recv, i));
    for (int i = 0; i < out; i++)
        note_fill(&sent[i], checked->site, operand_block(send, first + i));
    comparison->count = in;
    comparison->judge = judge_blocks;
    conclude_in_time(comparison,
                     exchange(operation, sent, come, comm, root, form_of(comparison, blocking)));
}
