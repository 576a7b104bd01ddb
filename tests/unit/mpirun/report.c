/* Ledgers add up by band in a job of any size, and a damaged one is refused. */
#include "report/sums.h"
#include "unit/unit.h"

#include <stdio.h>

static bool accepts(struct sums *sums, int rank, struct ledger_entry entry, size_t missing) {
    struct bytes ledger = {0};
    bytes_append(&ledger, &(struct ledger_head){.elapsed = 5}, sizeof(struct ledger_head));
    bytes_append(&ledger, &entry, sizeof entry);
    struct reader reader = {ledger.data, ledger.length - missing, false};
    sums_add(sums, rank, &reader);
    bytes_free(&ledger);
    return !reader.failed;
}

TEST(bands_cover_every_rank) {
    static const int widths[][2] = {{1, 1}, {256, 1}, {257, 2}, {4096, 16}, {100000, 512}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        assert_int_equal(ledger_band_width(widths[i][0]), widths[i][1]);
}

TEST(neighbouring_ranks_share_a_cell) {
    struct sums sums;
    sums_init(&sums, 4090);
    assert_int_equal(sums.bands, 256);
    for (int rank = 0; rank < sums.size; rank++) {
        struct ledger_entry entry = {LEDGER_ONE_SIDED, 7, rank % 2, {1, 100}};
        assert_true(accepts(&sums, rank, entry, 0));
    }
    const struct tally *flows = sums.flows[LEDGER_ONE_SIDED];
    assert_int_equal(flows[7].bytes, 800);
    assert_int_equal(flows[7 * 256 + 255].messages, 5);
    assert_int_equal(flows[7 * 256 + 7].messages, 16);
    assert_int_equal(sums.handed_in, 4090);
    sums_free(&sums);
}

TEST(damaged_ledgers_are_refused) {
    struct sums sums;
    sums_init(&sums, 4);
    assert_false(accepts(&sums, 0, (struct ledger_entry){.band = 4}, 0));
    assert_false(accepts(&sums, 1, (struct ledger_entry){.kind = LEDGER_KINDS}, 0));
    assert_false(accepts(&sums, 2, (struct ledger_entry){0}, 1));
    assert_false(accepts(&sums, -1, (struct ledger_entry){0}, 0));
    assert_true(accepts(&sums, 3, (struct ledger_entry){0}, 0));
    assert_false(accepts(&sums, 3, (struct ledger_entry){0}, 0));
    sums_free(&sums);
}

/* One site, with one delay and one span. */
static bool accepts_profile(struct sums *sums, int rank, const char *place, int band, int site) {
    struct bytes profile = {0}, ledger = {0};
    put_int(&profile, 1);
    put_text(&profile, "MPI_Recv");
    put_text(&profile, place);
    put_block(&profile, &(struct ledger_cost){1, 9, 7, 0}, sizeof(struct ledger_cost));
    put_int(&profile, band);
    put_block(&profile, &(int64_t){7}, sizeof(int64_t));
    put_int(&profile, -1);
    put_block(&profile, &(struct ledger_span){0, 9, site, rank, 1}, sizeof(struct ledger_span));
    struct ledger_head head = {.profile_bytes = profile.length};
    bytes_append(&ledger, &head, sizeof head);
    bytes_append(&ledger, profile.data, profile.length);
    struct reader reader = reader_of(&ledger);
    sums_add(sums, rank, &reader);
    bytes_free(&ledger);
    bytes_free(&profile);
    return !reader.failed;
}

TEST(sites_stay_bounded) {
    struct sums sums;
    sums_init(&sums, 8192);
    for (int rank = 0; rank < sums.size; rank++) {
        char place[32];
        snprintf(place, sizeof place, "line %d", rank);
        assert_true(accepts_profile(&sums, rank, place, 3, 0));
    }
    assert_int_equal(sums.site_count, SUMS_SITES);
    assert_int_equal(sums.sites[0]->cost.calls, sums.size - SUMS_SITES + 1);
    assert_int_equal(sums.delays[255 * 256 + 3], 32 * 7);
    sums_free(&sums);
}

TEST(damaged_profiles_are_refused) {
    struct sums sums;
    sums_init(&sums, 4);
    assert_false(accepts_profile(&sums, 0, "here", 4, 0));
    assert_false(accepts_profile(&sums, 1, "here", -2, 0));
    assert_false(accepts_profile(&sums, 2, "here", 0, 1));
    sums_free(&sums);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_cover_every_rank),
        cmocka_unit_test(neighbouring_ranks_share_a_cell),
        cmocka_unit_test(damaged_ledgers_are_refused),
        cmocka_unit_test(sites_stay_bounded),
        cmocka_unit_test(damaged_profiles_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
