/* Settings written for Open MPI never cost a transport, unless they ask for a network by name. */
#include "base/settings.h"

#include "unit/unit.h"

#include <string.h>

/* The libraries are listed only where the settings ask for them. */
static void expect(const char *pml, const char *mtl, const char *btl, const char *allowed) {
    static const char *const names[] = {"shm", "verbs", "tcp", "fabric", "ucx"};
    settings.messaging = pml;
    settings.fabric_interface = mtl;
    settings.transports = btl;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if ((settings_wish(names[i]) > (i < 3 ? WISH_NEVER : WISH_NONE)) !=
            !!strstr(allowed, names[i]))
            fail_msg("pml=%s mtl=%s btl=%s is wrong about %s", pml, mtl, btl, names[i]);
}

TEST(recipes_that_count_on_ucx_cost_no_transport) {
    static const char *const lists[] = {
        "",         "^vader,tcp,openib,uct", "^openib", "^smcuda",
        "^sm,uct",  "^uct,openib,ofi",       "self",    "self,vader",
        "self,uct", " ^TCP, OpenIB"};
    static const char *const layers[] = {"", "ucx", "^ob1", "^ucx", "ob1", "ucx,ob1"};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t layer = 0; layer < COUNT_OF(layers); layer++)
            expect(layers[layer], "", lists[list],
                   *layers[layer] == 'u' ? "shm verbs tcp ucx" : "shm verbs tcp");
}

TEST(btl_has_no_say_once_pml_or_mtl_has_chosen) {
    expect("ucx", "", "self,tcp", "shm verbs tcp ucx");
    expect("ucx", "ofi", "^tcp", "shm verbs tcp ucx");
    expect("cm", "", "^vader,tcp,openib", "shm fabric");
    expect("", "psm2", "self,tcp", "shm fabric");
}

TEST(naming_a_network_forces_it) {
    expect("", "", "self,tcp", "tcp");
    expect("ob1", "ofi", "tcp", "tcp");
    expect("^ucx", "", "self,vader,tcp", "shm tcp");
    expect("", "", "self,openib", "verbs");
    expect("", "", "self,ofi", "fabric");
    expect("", "", "self,ucx", "ucx");
    expect("ucx", "", "self,vader,UCX", "shm ucx");
    expect("", "", "self,tcp,ucx", "tcp ucx");
}

TEST(our_own_names_leave_a_transport_out) {
    expect("", "", "^tcp", "shm verbs");
    expect("ucx", "", "^verbs", "shm tcp ucx");
    expect("ucx", "", "^shm", "verbs tcp ucx");
    expect("", "", "^tcp,verbs", "shm fabric");
}

static void expect_by_hardware(const char *pml, const char *mtl, const char *btl, bool ucx,
                               bool fabric) {
    settings.messaging = pml;
    settings.fabric_interface = mtl;
    settings.transports = btl;
    assert_int_equal(settings_wish("ucx"), ucx ? WISH_NONE : WISH_NEVER);
    assert_int_equal(settings_wish("fabric"), fabric ? WISH_NONE : WISH_NEVER);
}

TEST(the_hardware_chooses_a_library_unless_it_is_left_out) {
    expect_by_hardware("", "", "", true, true);
    expect_by_hardware("", "", "^openib,ofi,uct", true, true);
    expect_by_hardware("^ucx", "", "", false, true);
    expect_by_hardware("", "^ofi", "", true, false);
    expect_by_hardware("", "", "^ucx,fabric", false, false);
    expect_by_hardware("ob1", "", "", false, false);
    expect_by_hardware("", "", "^verbs", false, false);
    expect_by_hardware("", "", "self,vader,tcp", false, false);
    expect_by_hardware("", "", "self,vader,openib", false, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recipes_that_count_on_ucx_cost_no_transport),
        cmocka_unit_test(btl_has_no_say_once_pml_or_mtl_has_chosen),
        cmocka_unit_test(naming_a_network_forces_it),
        cmocka_unit_test(our_own_names_leave_a_transport_out),
        cmocka_unit_test(the_hardware_chooses_a_library_unless_it_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
