/* Settings written for Open MPI never cost a transport, unless they ask for a network by name. */
#include "base/settings.h"

#include "unit/unit.h"

#include <string.h>

static void expect(const char *pml, const char *mtl, const char *btl, const char *allowed) {
    static const char *const names[] = {"shm", "verbs", "tcp", "fabric"};
    settings.messaging = pml;
    settings.fabric_interface = mtl;
    settings.transports = btl;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (settings_allow_transport(names[i]) != !!strstr(allowed, names[i]))
            fail_msg("pml=%s mtl=%s btl=%s is wrong about %s", pml, mtl, btl, names[i]);
}

TEST(recipes_that_count_on_ucx_change_nothing) {
    static const char *const lists[] = {
        "",         "^vader,tcp,openib,uct", "^openib", "^smcuda",
        "^sm,uct",  "^uct,openib,ofi",       "self",    "self,vader",
        "self,uct", " ^TCP, OpenIB"};
    static const char *const layers[] = {"", "ucx", "^ob1", "^ucx", "ob1", "ucx,ob1"};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t layer = 0; layer < COUNT_OF(layers); layer++)
            expect(layers[layer], "", lists[list], "shm verbs tcp");
}

TEST(btl_has_no_say_once_pml_or_mtl_has_chosen) {
    expect("ucx", "", "self,tcp", "shm verbs tcp");
    expect("ucx", "ofi", "^tcp", "shm verbs tcp");
    expect("cm", "", "^vader,tcp,openib", "shm fabric");
    expect("", "psm2", "self,tcp", "shm fabric");
}

TEST(naming_a_network_forces_it) {
    expect("", "", "self,tcp", "tcp");
    expect("ob1", "ofi", "tcp", "tcp");
    expect("^ucx", "", "self,vader,tcp", "shm tcp");
    expect("", "", "self,openib", "verbs");
    expect("", "", "self,ofi", "fabric");
}

TEST(our_own_names_leave_a_transport_out) {
    expect("", "", "^tcp", "shm verbs");
    expect("ucx", "", "^verbs", "shm tcp");
    expect("ucx", "", "^shm", "verbs tcp");
    expect("", "", "^tcp,verbs", "shm fabric");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recipes_that_count_on_ucx_change_nothing),
        cmocka_unit_test(btl_has_no_say_once_pml_or_mtl_has_chosen),
        cmocka_unit_test(naming_a_network_forces_it),
        cmocka_unit_test(our_own_names_leave_a_transport_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
