/* The grammar of receive queues, and the sizes that follow from it. */
#include "base/error.h"
#include "base/settings.h"
#include "transport/verbs/sizing.h"
#include "unit/unit.h"

#include <string.h>

static void assert_means(const char *text, const char *in_full) {
    struct queues queues;
    char written[QUEUES_TEXT];
    assert_int_equal(queues_parse(text, &queues), SL_SUCCESS);
    queues_format(&queues, written);
    assert_string_equal(written, in_full);
}

static void assert_refused(const char *text, const char *reason) {
    struct queues queues;
    assert_int_equal(queues_parse(text, &queues), SL_ERR_ARG);
    if (!strstr(error_detail(), reason)) fail_msg("'%s' gave: %s", text, error_detail());
}

TEST(missing_fields_take_open_mpis_defaults) {
    assert_means("P,128,256", "P,128,256,192,128,4");
    assert_means("S,65536,256,128,32", "S,65536,256,128,32,64,12");
    assert_means("X,4096,,,7", "X,4096,256,192,7,64,12");
    assert_means("S,64,2,1", "S,64,2,1,1,1,1");
    assert_means(" p, 128 ,256 : s,2048,16\r\n", "P,128,256,192,128,4:S,2048,16,12,3,4,1");
}

TEST(a_bad_list_names_the_field_and_the_rule) {
    assert_refused("", "the type must be P, S or X");
    assert_refused("P,128,256:", "queue 2");
    assert_refused("P,128", "P takes 2 to 5 numbers");
    assert_refused("P,1,9,3,4,5,6", "P takes 2 to 5 numbers");
    assert_refused("S,,16", "size is empty");
    assert_refused("S,4k,16", "size is '4k', and must be a decimal number");
    assert_refused("S,64,99999999999999999999", "num is '99999999999999999999'");
    assert_refused("S,64,16,-1", "low is '-1'");
    assert_refused("S,64,16,16", "low is 16, and must be less than num (16)");
    assert_refused("P,64,16,8,0", "window is 0");
    assert_refused("S,64,16,8,0", "max_sends is 0");
    assert_refused("S,64,16,8,4,17", "initial is 17");
    assert_refused("S,64,16,8,4,4,17", "limit is 17");
    assert_refused("P,64,16:X,128,16", "X queues cannot be mixed");
    assert_refused("S,128,16:S,64,16", "sizes must rise");
}

TEST(default_queues_are_valid_and_fit_with_the_routers_help) {
    uint64_t seed = random_seed();
    struct parameters unset;
    assert_int_equal(parameters_from_settings(&unset), SL_SUCCESS);
    for (int trial = 0; trial < 500; trial++) {
        int hosts = 2 + random_below(&seed, 1 << random_below(&seed, 13));
        int each = 1 + random_below(&seed, 128);
        size_t limit = (size_t)512 << (10 + random_below(&seed, 12));
        struct verbs_demand demand =
            verbs_demand_of((struct spread){hosts * each, hosts, each, each, each}, limit);
        demand.device_queue_pairs = 1U << (7 + random_below(&seed, 12));
        demand.device_completions = 1 << 15;
        struct verbs_sizing sizing;
        assert_int_equal(verbs_size(&unset, demand, &sizing), SL_SUCCESS);
        assert_true(sizing.needs.fits &&
                    sizing.needs.locked_at_most + sizing.needs.rdma_bytes <= limit);
        assert_true(sizing.routed || sizing.peers == (hosts - 1) * each);
        assert_true(sizing_queue_pairs(&sizing, sizing.peers) *
                        (size_t)(sizing.needs.direct_budget ? each : sizing.needs.gateways) <=
                    demand.device_queue_pairs);
        char text[QUEUES_TEXT];
        queues_format(&sizing.parameters.queues, text);
        assert_means(text, text);
    }
}

static int load_settings(void **state) {
    (void)state;
    return settings_load();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_fields_take_open_mpis_defaults),
        cmocka_unit_test(a_bad_list_names_the_field_and_the_rule),
        cmocka_unit_test(default_queues_are_valid_and_fit_with_the_routers_help),
    };
    return cmocka_run_group_tests(tests, load_settings, NULL);
}
