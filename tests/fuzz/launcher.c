/* What mpirun reads: hosts as users and Slurm name them, and the messages between its parts. */
#include "fuzz/fuzz.h"
#include "launch.h"
#include "plan/hosts.h"
#include "plan/options.h"
#include "subtree.h"

#include <string.h>

static const struct host_list no_allocation;

/* A name goes on ssh's command line. */
static void check_host(const struct host *host) {
    const char *words[] = {host->name, host->user, host->port};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        REQUIRE(!words[i] || (*words[i] && *words[i] != '-' && !strpbrk(words[i], " \n;'\"`")));
}

/* Hosts last for ever, so this makes them as good as new. */
static void check_and_forget(struct host_list *list) {
    for (struct share *share = list->shares; share && share < list->shares + list->count; share++) {
        struct host *host = share->host;
        check_host(host);
        REQUIRE(share->slots >= 1 && share->slots <= RANKS_MAX);
        free(host->user);
        free(host->port);
        *host = (struct host){.name = host->name, .is_local = host->is_local, .node = -1};
    }
    free(list->shares);
}

static bool read_host_file(const char *input, size_t bytes) {
    struct host_list list = {.is_mpich = bytes % 2};
    bool taken = !host_file_read(&list, fuzz_file(input, bytes), &no_allocation);
    check_and_forget(&list);
    return taken;
}

const struct target host_file = {
    "host_file", read_host_file,
    .sample = "\xef\xbb\xbf# hosts\r\nme@a.example slots = 4 max_slots=8 port=22\n^b /* out */\n"
              "[2001:db8::5]:4 // six\nc:2 user=you binding=rr\nlocalhost\tcpu=1"};

static bool read_rank_file(const char *input, size_t bytes) {
    struct rank_file file = {0};
    bool taken = !rank_file_read(&file, fuzz_file(input, bytes), &no_allocation);
    for (int rank = 0; rank < file.count; rank++) {
        if (taken && file.ranks[rank].line) check_host(file.ranks[rank].host);
        free(file.ranks[rank].slots);
    }
    free(file.ranks);
    return taken;
}

const struct target rank_file = {"rank_file", read_rank_file,
                                 .sample = "rank 0=a slot=0-3\r\nRANK 2 = b slot=1:0,2;0:*\n"
                                           "rank 1=::1 # own"};

/* As --host and as SLURM_JOB_NODELIST. */
static bool read_host_list(const char *input, size_t bytes) {
    (void)bytes;
    struct host_list list = {0};
    host_list_parse(&list, input, &no_allocation);
    check_and_forget(&list);
    struct words names = {0};
    bool taken = slurm_expand_hosts(input, &names);
    REQUIRE(names.count <= HOSTS_MAX + 1);
    words_free(&names);
    return taken;
}

const struct target host_list = {"host_list", read_host_list,
                                 .sample = "me@a:2,b,c[08-11,7]-x[1-2],+n0"};

static bool read_launch(struct reader reader) {
    struct launch launch = get_launch(&reader);
    for (int rank = 0; !reader.failed && rank < launch.size; rank++) {
        REQUIRE((unsigned)launch.host_of_rank[rank] < (unsigned)launch.host_names.count);
        REQUIRE(launch.programs[launch_program_of(&launch, rank)].arguments.items[0]);
    }
    launch_free(&launch);
    return !reader.failed;
}

static bool read_subtree(struct reader *reader) {
    struct subtree subtree = get_subtree(reader);
    for (int node = 0; !reader->failed && node < subtree.names.count; node++) {
        struct words command = subtree_command(&subtree, subtree.first_node + node);
        words_free(&command);
    }
    struct words *lists[] = {&subtree.names, &subtree.users, &subtree.ports, &subtree.shell,
                             &subtree.attach};
    for (size_t i = 0; i < COUNT_OF(lists); i++) words_free(lists[i]);
    free(subtree.agent);
    return !reader->failed;
}

static bool read_messages(const char *input, size_t bytes) {
    struct reader reader = {input, bytes, false};
    return read_subtree(&reader) && read_launch(reader);
}

static void write_messages(struct bytes *sample) {
    struct words two = {(char *[]){"a", "b", NULL}, 2};
    put_subtree(sample,
                &(struct subtree){0, two, two, two, two, false, "/it's", 1, 1, 1, two, NULL}, 0, 2);
    put_launch(sample,
               &(struct launch){
                   .size = 3,
                   .program_count = 1,
                   .programs = &(struct program){3, "/", "bin", two, two, {"core", "", "", 1, 1}},
                   .directory = "/",
                   .host_names = two,
                   .node_of_host = (int[]){1, 0},
                   .host_of_rank = (int[]){0, 1, 1}});
}

const struct target launcher_message = {"launcher_message", read_messages,
                                        .write_sample = write_messages};
