/* Settings: values, precedence, sources and files. */
#include "base/settings.h"
#include "base/error.h"
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char file_path[] = "/tmp/sluice-settings-XXXXXX";

static int start_afresh(void **state) {
    (void)state;
    settings_unload();
    return clearenv();
}

static int load_file(const char *text, size_t bytes) {
    FILE *file = fopen(file_path, "w");
    assert_non_null(file);
    fwrite(text, 1, bytes, file);
    fclose(file);
    setenv("SLUICE_SETTINGS_FILES", file_path, true);
    return settings_load();
}

static int load_text(const char *text) {
    return load_file(text, strlen(text));
}

static int assign(const char *name, const char *value) {
    return setting_assign(settings_find(name), value, "here");
}

static void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no '%s' in '%s'", part, text);
}

TEST(every_default_is_a_legal_value) {
    for (int i = 0; i < settings_count(); i++) {
        char before[256], after[256];
        setting_format(settings_at(i), &settings_defaults, before, sizeof before);
        assert_int_equal(setting_assign(settings_at(i), before, "here"), SL_SUCCESS);
        setting_format(settings_at(i), &settings, after, sizeof after);
        assert_string_equal(before, after);
        assert_ptr_equal(settings_find(settings_at(i)->name), settings_at(i));
    }
}

TEST(sizes_take_suffixes_and_c_prefixes) {
    const struct {
        const char *text;
        size_t value;
    } cases[] = {{"0", 0},        {"4096", 4096},      {"0x100", 256},    {"4k", 4096},
                 {" 4 K ", 4096}, {"2MiB", 2ul << 20}, {"3gb", 3ul << 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(assign("eager_limit", cases[i].text), SL_SUCCESS);
        assert_int_equal(settings.eager_limit, cases[i].value);
    }
}

TEST(a_bad_value_is_refused_and_changes_nothing) {
    const char *bad[] = {"12x",  "",    "k",     "-1",        "0",
                         "1.5m", "1 2", "1,000", "99999999t", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(assign("flow_budget", bad[i]), SL_ERR_ARG);
        assert_contains(error_detail(), "for flow_budget: expected 1 ");
        assert_int_equal(settings.flow_budget, settings_defaults.flow_budget);
    }
    assert_int_equal(assign("single_copy", "maybe"), SL_ERR_ARG);
    assert_contains(error_detail(), "expected off or on");
}

TEST(transports_are_listed_or_excluded) {
    assert_true(settings_allow_transport("shm") && settings_allow_transport("tcp"));
    assert_int_equal(assign("btl", "self, Vader, openib"), SL_SUCCESS);
    assert_true(settings_allow_transport("shm") && !settings_allow_transport("tcp"));
    assert_int_equal(assign("btl", "^shm,uct,verbs"), SL_SUCCESS);
    assert_true(!settings_allow_transport("shm") && settings_allow_transport("tcp"));
    assert_int_equal(assign("btl", "tcp,^sm"), SL_ERR_ARG);
    assert_int_equal(assign("btl", "tpc"), SL_ERR_ARG);
}

static void assert_eager_limit(size_t value, const char *source) {
    assert_int_equal(settings_load(), SL_SUCCESS);
    assert_int_equal(settings.eager_limit, value);
    assert_contains(setting_source(settings_find("eager_limit")), source);
}

TEST(the_strongest_source_wins_and_is_remembered) {
    assert_eager_limit(settings_defaults.eager_limit, "default");
    load_text("eager_limit = 1\n\neager_limit = 2\n");
    assert_eager_limit(2, ":3");
    setenv("OMPI_MCA_btl_vader_eager_limit", "3", true);
    assert_eager_limit(3, "variable OMPI_MCA_btl_vader_eager_limit");
    setenv("SLUICE_EAGER_LIMIT", "4", true);
    setenv("OMPI_MCA_btl_sm_eager_limit", "9", true);
    assert_eager_limit(4, "variable SLUICE_EAGER_LIMIT");
    settings_give_option("btl_openib_eager_limit", "9");
    settings_give_option("eager_limit", "9");
    settings_give_option("btl_openib_eager_limit", "5");
    assert_eager_limit(5, "--mca btl_openib_eager_limit");
}

TEST(files_read_alike_however_they_were_saved) {
    const char *files[] = {
        "spin_time = 7\neager_limit = 4k\n",
        "\xef\xbb\xbfspin_time=7\r\neager_limit=4k\r\n",
        "\xef\xbb\xbf# notes\rspin_time = 7\reager_limit = 4k",
        "\n\n  SPIN_TIME = 7  \n\t  Eager_Limit\t=\t4K # indented\n\n",
        "\xc2\xa0spin_time\xc2\xa0= 7\xc2\xa0\neager_limit = 4k\n",
        "spin_time\t: 7 ; notes\r\r\n// notes\r\r\neager_limit = \u201c4k\u201d\r\r\n\x1a",
        "\ufeffspin_time = 7\n\ufeffeager_limit = 4k\u200b\n",
        "--mca spin_time 7 -x A=1 -MCA eager_limit '4 k' # notes\n",
        "SLUICE_SPIN_TIME=7\nOMPI_MCA_btl_sm_eager_limit=4k\n",
        "[tuning]\nspin_time = '7'\nbtl_sm_eager_limit = \"4k\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(load_text(files[i]), SL_SUCCESS);
        assert_int_equal(settings.spin_time, 7);
        assert_int_equal(settings.eager_limit, 4096);
    }
}

TEST(a_fault_in_a_file_is_given_with_its_line) {
    assert_int_equal(load_text("# fine\r\neager_limit 4k\r\n"), SL_ERR_ARG);
    assert_contains(error_detail(), ":2: expected 'name = value'");
    assert_int_equal(load_text("\n\neager_limit = 12x\nspin_time = 1\n"), SL_ERR_ARG);
    assert_contains(error_detail(), ":3: bad value '12x' for eager_limit");
    assert_int_equal(load_file("\xff\xfe"
                               "s\0p\0",
                               6),
                     SL_ERR_ARG);
    assert_contains(error_detail(), " is not plain text");
    setenv("SLUICE_SETTINGS_FILES", "/no/such/file", true);
    assert_int_equal(settings_load(), SL_ERR_ARG);
    assert_contains(error_detail(), "/no/such/file");
}

TEST(an_ambiguous_line_is_refused) {
    const struct {
        const char *text, *message;
    } cases[] = {{"btl_tcp_if_include eth0:1", ":1: expected 'name = value'"},
                 {"export OMPI_MCA_btl=tcp", ":1: expected 'name = value'"},
                 {"= 4", ":1: expected 'name = value'"},
                 {"\ntcp_include = \"eth0", ":2: the quote is never closed"},
                 {"[tuning] spin_time = 7", ":1: expected '[label]'"},
                 {"--mca spin_time", ":1: expected '--mca NAME VALUE'"},
                 {"--mca tcp_include 'eth0", ":1: expected '--mca NAME VALUE'"},
                 {"-n 4", ":1: expected '--mca NAME VALUE'"},
                 {"settings_files = other", ":1: settings_files can have no effect here"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load_text(cases[i].text), SL_ERR_ARG);
        assert_contains(error_detail(), cases[i].message);
    }
}

/* Across the end of inih's buffer, and far past it. */
TEST(a_value_may_have_any_length) {
    static char text[1 << 17];
    for (int length = 170; length < 1 << 16; length += length < 210 ? 1 : length) {
        snprintf(text, sizeof text, "tcp_include = %0*d # notes\nspin_time =%*d\n", length, 0,
                 length, 7);
        assert_int_equal(load_text(text), SL_SUCCESS);
        assert_int_equal(strlen(settings.tcp_include), length);
        assert_int_equal(settings.spin_time, 7);
    }
}

TEST(quotes_keep_what_looks_like_a_comment) {
    assert_int_equal(load_text("remote_shell = \"ssh ; #x\" # notes\nname_folder = //a#b\n"
                               "remote_shell_arguments = '-o' 'A B'"),
                     SL_SUCCESS);
    assert_string_equal(settings.remote_shell, "ssh ; #x");
    assert_string_equal(settings.name_folder, "//a#b");
    assert_string_equal(settings.remote_shell_arguments, "'-o' 'A B'");
}

TEST(a_file_past_the_limit_is_refused) {
    static char text[(1 << 20) + 1];
    memset(text, '#', sizeof text);
    assert_int_equal(load_file(text, sizeof text - 1), SL_SUCCESS);
    assert_int_equal(load_file(text, sizeof text), SL_ERR_ARG);
    assert_contains(error_detail(), "is larger than 1 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_default_is_a_legal_value, start_afresh),
        cmocka_unit_test_setup(sizes_take_suffixes_and_c_prefixes, start_afresh),
        cmocka_unit_test_setup(a_bad_value_is_refused_and_changes_nothing, start_afresh),
        cmocka_unit_test_setup(transports_are_listed_or_excluded, start_afresh),
        cmocka_unit_test_setup(the_strongest_source_wins_and_is_remembered, start_afresh),
        cmocka_unit_test_setup(files_read_alike_however_they_were_saved, start_afresh),
        cmocka_unit_test_setup(a_fault_in_a_file_is_given_with_its_line, start_afresh),
        cmocka_unit_test_setup(an_ambiguous_line_is_refused, start_afresh),
        cmocka_unit_test_setup(a_value_may_have_any_length, start_afresh),
        cmocka_unit_test_setup(quotes_keep_what_looks_like_a_comment, start_afresh),
        cmocka_unit_test_setup(a_file_past_the_limit_is_refused, start_afresh),
    };
    close(mkstemp(file_path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(file_path);
    return failures;
}
