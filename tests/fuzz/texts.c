/* The texts that the library reads: settings, device files, queue lists, ports and PMI answers. */
#include "base/settings/internal.h"
#include "boot/pmi/store.h"
#include "fuzz/fuzz.h"
#include "transport/verbs/parameters.h"
#include "world/dynamic/port.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool read_settings(const char *input, size_t bytes) {
    bool taken = !settings_read_file(fuzz_file(input, bytes), 0);
    for (int index = 0; index < settings_count(); index++) {
        const struct setting *setting = settings_at(index);
        if (setting->type != SETTING_TYPE_BYTES && setting->type != SETTING_TYPE_NUMBER) continue;
        size_t offset = setting->offset;
        int64_t value = *(const int64_t *)((const char *)&settings + offset);
        REQUIRE(value == *(const int64_t *)((const char *)&settings_defaults + offset) ||
                (value >= setting->minimum && value <= setting->maximum));
    }
    settings_warn();
    settings_unload();
    return taken;
}

const struct target settings_file = {
    "settings_file", read_settings,
    .sample = "# site\r\n[all]\nbtl = ^uct, tcp\n btl_sm_eager_limit=0x10 kb\nsingle_copy = OFF\n"
              "tcp_include = \"ib0\" # fast\nspin_tiem = 3\nrma_fence_method = alltoall\n"
              "--mca flow_budget 1m -x NAME=value\n"};

static bool read_device_file(const char *input, size_t bytes) {
    struct parameters parameters;
    REQUIRE(!settings_offer("btl_openib_device_param_files", fuzz_file(input, bytes), "fuzz", 0));
    bool taken = !parameters_for_device(0x2c9, 4099, true, &parameters);
    settings_unload();
    return taken;
}

const struct target device_file = {
    "device_file", read_device_file,
    .sample = "[default]\nvendor_id = 0\nvendor_part_id = 0\nmtu = 1024\n\n[Card]\n"
              "vendor_id = 0x2c9,0x5ad\nvendor_part_id = 4099, 4100\nuse_eager_rdma = 1\n"
              "max_inline_data = 128\nreceive_queues = P,128,256:S,65536,256\nignore_device = 0\n"};

static bool read_queues(const char *input, size_t bytes) {
    (void)bytes;
    struct queues queues = {0}, again = {0};
    if (queues_parse(input, &queues)) return false;
    char text[QUEUES_TEXT];
    queues_format(&queues, text);
    REQUIRE(!queues_parse(text, &again) && !memcmp(&queues, &again, sizeof queues));
    return true;
}

const struct target queue_list = {
    "queue_list", read_queues,
    .sample = "P,64,60000,14:P,128,256,192,128,4 : s,2048,,100,64:S,65536,1024"};

static bool read_port_name(const char *input, size_t bytes) {
    (void)bytes;
    struct contact contact;
    if (port_name_read(input, &contact)) return false;
    REQUIRE(contact.addresses.count <= ADDRESSES_MAX);
    return true;
}

static void write_port_name(struct bytes *sample) {
    char name[PORT_NAME_BYTES];
    port_name_write(&(struct contact){.port = 1, .addresses.count = 2}, name);
    bytes_append(sample, name, strlen(name));
}

const struct target port_name = {"port_name", read_port_name, .write_sample = write_port_name};

/* Each read gets the text up to the next bar. */
static bool talk_pmi(const char *answers, bool version_2) {
    enum { READS_MAX = 40 };
    int ends[2];
    char number[16];
    REQUIRE(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends));
    for (int reads = 0; *answers && reads < READS_MAX; reads++) {
        size_t length = strcspn(answers, "|");
        send(ends[1], answers, length, 0);
        answers += length + (answers[length] != '\0');
    }
    snprintf(number, sizeof number, "%d", ends[0]);
    setenv("PMI_FD", number, true);
    setenv("PMI_RANK", "0", true);
    setenv("PMI_SIZE", "2", true);
    version_2 ? setenv("PMI_JOBID", "1.0", true) : unsetenv("PMI_JOBID");
    struct bytes value = {0};
    bool taken = !socket_store.open() && !socket_store.put("key", "value", 5) &&
                 !socket_store.fence() && !socket_store.get(1, "key", &value);
    socket_store.close();
    close(ends[1]);
    unsetenv("PMI_FD");
    unsetenv("PMI_SIZE");
    bytes_free(&value);
    return taken;
}

/* PMI-1's answers, and after a tilde PMI-2's. */
static bool read_pmi(const char *input, size_t bytes) {
    const char *tilde = memchr(input, '~', bytes);
    return talk_pmi(input, false) && tilde && talk_pmi(tilde + 1, true);
}

const struct target pmi_answers = {
    "pmi_answers", read_pmi,
    .sample = " cmd=response_to_init rc=0\n|cmd=my_kvsname kvsname=k\n|cmd=universe_size size=2\n|"
              "cmd=appnum appnum=0\n|cmd=put_result rc=0\n|cmd=barrier_out\n|"
              "cmd=get_result rc=0 |value=x0aff\n|cmd=finalize_ack\n|"
              "~cmd=response_to_init rc=0\n|14    rc=0;appnum=0;|5     rc=0;|5     |rc=0;|"
              "17    rc=0;value=x0aff;|5     rc=0;"};
