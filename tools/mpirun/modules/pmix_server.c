/* The library takes 25 ms to start and cannot be given a listener. So the keeper holds the one that
 * ranks are told of, and each connection is passed on to the library's. */
#include "modules/pmix_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <pmix_server.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

static int event_pipe, job_size;
static struct sockaddr_in library_address = {.sin_family = AF_INET};

static pmix_status_t tell(struct pmix_event event) {
    return write(event_pipe, &event, sizeof event) < 0 ? PMIX_ERROR : PMIX_SUCCESS;
}

static pmix_status_t joins(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t done,
                           void *argument) {
    (void)object;
    return tell((struct pmix_event){CLIENT_JOINS, (int)client->rank,
                                    .callback = (void (*)(void))done, argument});
}

static pmix_status_t leaves(const pmix_proc_t *client, void *object, pmix_op_cbfunc_t done,
                            void *argument) {
    (void)object;
    return tell((struct pmix_event){CLIENT_LEAVES, (int)client->rank,
                                    .callback = (void (*)(void))done, argument});
}

static pmix_status_t aborts(const pmix_proc_t *client, void *object, int status,
                            const char *message, pmix_proc_t *whom, size_t count,
                            pmix_op_cbfunc_t done, void *argument) {
    (void)object, (void)message, (void)whom, (void)count;
    return tell((struct pmix_event){CLIENT_ABORTS, (int)client->rank, status,
                                    .callback = (void (*)(void))done, argument});
}

static pmix_status_t fence(const pmix_proc_t *members, size_t count, const pmix_info_t *options,
                           size_t option_count, char *data, size_t bytes, pmix_modex_cbfunc_t done,
                           void *argument) {
    (void)options, (void)option_count;
    if (count != (size_t)job_size && members->rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_SUPPORTED;
    return tell(
        (struct pmix_event){CLIENTS_FENCE, 0, 0, data, bytes, (void (*)(void))done, argument});
}

static void answer(const struct pmix_event *event, char *data, size_t bytes) {
    if (event->kind == CLIENTS_FENCE)
        ((pmix_modex_cbfunc_t)event->callback)(PMIX_SUCCESS, data, bytes, event->argument, free,
                                               data);
    else if (event->callback)
        ((pmix_op_cbfunc_t)event->callback)(PMIX_SUCCESS, event->argument);
}

/* Both ends always read, so neither write can block for long. */
static void *relay(void *caller) {
    struct pollfd ends[] = {{(int)(intptr_t)caller, POLLIN, 0},
                            {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN, 0}};
    bool open = !connect(ends[1].fd, (struct sockaddr *)&library_address, sizeof library_address);
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    while (open && poll(ends, 2, -1) > 0) {
        char block[16 << 10];
        int from = !ends[0].revents;
        ssize_t got = read(ends[from].fd, block, sizeof block);
        open = got > 0 && send(ends[!from].fd, block, (size_t)got, MSG_NOSIGNAL) == got;
    }
    close(ends[0].fd);
    close(ends[1].fd);
    return NULL;
}

static bool start_thread(void *(*run)(void *), int fd) {
    pthread_t thread;
    return !pthread_create(&thread, NULL, run, (void *)(intptr_t)fd) && !pthread_detach(thread);
}

static void *admit(void *listener) {
    for (int caller; (caller = accept4((int)(intptr_t)listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        if (!start_thread(relay, caller)) close(caller);
    close((int)(intptr_t)listener); /* So that later ranks fail, and do not wait. */
    return NULL;
}

/* "a,b" and "0,1;2,3". From these the library works out who shares a host. */
static void add_maps(void *list, const struct launch *launch) {
    char *texts[2] = {0}, *packed[2] = {0};
    size_t lengths[2];
    FILE *hosts = open_memstream(&texts[0], &lengths[0]),
         *ranks = open_memstream(&texts[1], &lengths[1]);
    for (int host = 0; hosts && ranks && host < launch->host_names.count; host++) {
        fprintf(hosts, "%s%s", host ? "," : "", launch->host_names.items[host]);
        for (int rank = 0, count = 0; rank < launch->size; rank++)
            if (launch->host_of_rank[rank] == host)
                fprintf(ranks, "%s%d", count++ ? "," : host ? ";" : "", rank);
    }
    if (hosts && !fclose(hosts) && !PMIx_generate_regex(texts[0], &packed[0]))
        PMIx_Info_list_add(list, PMIX_NODE_MAP, packed[0], PMIX_REGEX);
    if (ranks && !fclose(ranks) && !PMIx_generate_ppn(texts[1], &packed[1]))
        PMIx_Info_list_add(list, PMIX_PROC_MAP, packed[1], PMIX_REGEX);
    for (int i = 0; i < 2; i++) free(texts[i]), free(packed[i]);
}

static void add_rank(void *job, pmix_rank_t rank, uint16_t local, uint32_t program, uint32_t host) {
    pmix_data_array_t array;
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_RANK, &rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_LOCAL_RANK, &local, PMIX_UINT16);
    PMIx_Info_list_add(list, PMIX_NODE_RANK, &local, PMIX_UINT16);
    PMIx_Info_list_add(list, PMIX_APPNUM, &program, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_NODEID, &host, PMIX_UINT32);
    if (!PMIx_Info_list_convert(list, &array))
        PMIx_Info_list_add(job, PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
    PMIx_Info_list_release(list);
}

static pmix_status_t register_job(const struct launch *launch, int host, pmix_proc_t client) {
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_JOB_SIZE, &launch->size, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_UNIV_SIZE, &launch->universe_size, PMIX_UINT32);
    PMIx_Info_list_add(list, PMIX_MAX_PROCS, &launch->universe_size, PMIX_UINT32);
    add_maps(list, launch);
    int local = 0;
    for (int rank = 0, program = 0, end = launch->programs->ranks; rank < launch->size; rank++) {
        if (rank == end) end += launch->programs[++program].ranks;
        if (launch->host_of_rank[rank] == host)
            add_rank(list, (pmix_rank_t)rank, (uint16_t)local++, (uint32_t)program, (uint32_t)host);
    }
    PMIx_Info_list_add(list, PMIX_LOCAL_SIZE, &local, PMIX_UINT32);
    pmix_data_array_t facts;
    pmix_status_t status = PMIx_Info_list_convert(list, &facts);
    PMIx_Info_list_release(list);
    if (!status)
        status =
            PMIx_server_register_nspace(client.nspace, local, facts.array, facts.size, NULL, NULL);
    for (client.rank = 0; (int)client.rank < launch->size; client.rank++)
        if (launch->host_of_rank[client.rank] == host &&
            (!status || status == PMIX_OPERATION_SUCCEEDED))
            status = PMIx_server_register_client(&client, getuid(), getgid(), NULL, NULL, NULL);
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}

/* The library says where it listens in the variables that it would give a client. */
static pmix_status_t find_library(const pmix_proc_t *client) {
    char **variables = NULL;
    pmix_status_t status = PMIx_server_setup_fork(client, &variables);
    for (char **each = variables; each && *each; free(*each++))
        if (!strncmp(*each, "PMIX_SERVER_URI", 15) && strstr(*each, "tcp4://"))
            library_address.sin_port = htons((uint16_t)strtol(strrchr(*each, ':') + 1, NULL, 10));
    free(variables);
    library_address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return status ? status : library_address.sin_port ? PMIX_SUCCESS : PMIX_ERR_UNREACH;
}

static const char *start(const struct launch *launch, int host, const char *space, int listener,
                         int events) {
    static pmix_server_module_t callbacks = {
        .client_connected = joins, .client_finalized = leaves, .abort = aborts, .fence_nb = fence};
    event_pipe = events;
    job_size = launch->size;
    setenv("PMIX_MCA_gds", "hash",
           true); /* The others share files, which a container may not see. */
    setenv("HWLOC_PLUGINS_PATH", "", false);
    pmix_info_t options[] = {
        {PMIX_SERVER_NSPACE, .value = {PMIX_STRING, .data.string = PMIX_SERVER_NAME}},
        {PMIX_SERVER_RANK, .value = {PMIX_PROC_RANK, .data.rank = 0}},
        {PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = launch->host_names.items[host]}}};
    pmix_proc_t client = {0};
    snprintf(client.nspace, sizeof client.nspace, "%s", space);
    pmix_status_t status = PMIx_server_init(&callbacks, options, sizeof options / sizeof *options);
    if (!status) status = register_job(launch, host, client);
    if (!status) status = find_library(&client);
    return status                          ? PMIx_Error_string(status)
           : start_thread(admit, listener) ? NULL
                                           : "no thread can be started";
}

__attribute__((visibility("default"))) const struct pmix_module module = {start, answer};
