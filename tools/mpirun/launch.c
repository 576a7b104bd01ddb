/* Sending and receiving a job's description. */
#include "launch.h"

#include "base/compiler.h"
#include "messages.h"

#include <limits.h>
#include <stdlib.h>

static void put_ints(struct bytes *bytes, const int *values, int count) {
    put_int(bytes, count);
    bytes_append(bytes, values, (size_t)count * sizeof *values);
}

static int *get_ints(struct reader *reader, int *count, int most) {
    *count = get_count(reader);
    int *values = array_new(*count, sizeof *values);
    for (int i = 0; i < *count; i++) values[i] = get_int_between(reader, 0, most);
    return values;
}

void put_launch(struct bytes *bytes, const struct launch *launch) {
    put_int(bytes, (int)launch->id);
    put_int(bytes, launch->universe_size);
    put_int(bytes, launch->program_count);
    for (int i = 0; i < launch->program_count; i++) {
        const struct program *program = &launch->programs[i];
        put_int(bytes, program->ranks);
        put_text(bytes, program->directory);
        put_text(bytes, program->search_path);
        put_words(bytes, &program->arguments);
        put_words(bytes, &program->variables);
        put_text(bytes, program->binding.unit);
        put_text(bytes, program->binding.domain);
        put_text(bytes, program->binding.list);
        put_int(bytes, program->binding.units_per_rank);
        put_int(bytes, program->binding.ranks_per_domain);
    }
    put_text(bytes, launch->directory);
    put_words(bytes, &launch->variables);
    put_words(bytes, &launch->host_names);
    put_ints(bytes, launch->node_of_host, launch->host_names.count);
    put_ints(bytes, launch->host_of_rank, launch->size);
    put_words(bytes, &launch->processor_lists);
    const char *texts[] = {launch->restriction, launch->exclusion, launch->ranking, launch->memory};
    for (size_t i = 0; i < COUNT_OF(texts); i++) put_text(bytes, texts[i] ? texts[i] : "");
    const struct rank_options *options = &launch->rank_options;
    put_int(bytes, options->umask);
    put_int(bytes, options->gpus);
    put_int(bytes, options->merges_errors);
    put_int(bytes, options->report_exits);
    put_int(bytes, options->survive);
    put_int(bytes, launch->reports_bindings);
    put_int(bytes, launch->input_rank);
    put_int(bytes, launch->input_inherited);
    put_int(bytes, launch->has_terminals);
    put_int(bytes, launch->rows);
    put_int(bytes, launch->columns);
    put_int(bytes, launch->redirect_libraries);
    put_int(bytes, launch->keeps_ledgers);
}

struct launch get_launch(struct reader *reader) {
    struct launch launch = {.id = (uint32_t)get_int(reader)};
    launch.universe_size = get_int(reader);
    launch.program_count = get_count(reader);
    launch.programs = array_new(launch.program_count, sizeof *launch.programs);
    int64_t ranks = 0;
    for (int i = 0; i < launch.program_count; i++) {
        struct program *program = &launch.programs[i];
        ranks += program->ranks = get_int_between(reader, 1, INT_MAX);
        program->directory = text_copy(get_text(reader));
        program->search_path = text_copy(get_text(reader));
        program->arguments = get_words(reader);
        program->variables = get_words(reader);
        program->binding.unit = text_copy(get_text(reader));
        program->binding.domain = text_copy(get_text(reader));
        program->binding.list = text_copy(get_text(reader));
        program->binding.units_per_rank = get_int_between(reader, 1, INT_MAX);
        program->binding.ranks_per_domain = get_int_between(reader, 1, INT_MAX);
        reader->failed |= !program->arguments.count;
    }
    launch.directory = text_copy(get_text(reader));
    launch.variables = get_words(reader);
    launch.host_names = get_words(reader);
    int hosts;
    launch.node_of_host = get_ints(reader, &hosts, INT_MAX);
    launch.host_of_rank = get_ints(reader, &launch.size, hosts - 1);
    launch.processor_lists = get_words(reader);
    char **texts[] = {&launch.restriction, &launch.exclusion, &launch.ranking, &launch.memory};
    for (size_t i = 0; i < COUNT_OF(texts); i++) *texts[i] = text_copy(get_text(reader));
    struct rank_options *options = &launch.rank_options;
    options->umask = get_int(reader);
    options->gpus = get_int_between(reader, 0, SHRT_MAX);
    options->merges_errors = get_int(reader);
    options->report_exits = get_int(reader);
    options->survive = get_int(reader);
    launch.reports_bindings = get_int(reader);
    launch.input_rank = get_int_between(reader, EVERY_RANK, launch.size - 1);
    launch.input_inherited = get_int(reader);
    launch.has_terminals = get_int(reader);
    launch.rows = get_int_between(reader, 0, USHRT_MAX);
    launch.columns = get_int_between(reader, 0, USHRT_MAX);
    launch.redirect_libraries = get_int(reader);
    launch.keeps_ledgers = get_int(reader);
    int lists = launch.processor_lists.count;
    reader->failed |=
        hosts != launch.host_names.count || ranks != launch.size || (lists && lists != launch.size);
    return launch;
}

void launch_free(struct launch *launch) {
    for (int i = 0; i < launch->program_count; i++) {
        free(launch->programs[i].directory);
        free(launch->programs[i].search_path);
        words_free(&launch->programs[i].arguments);
        words_free(&launch->programs[i].variables);
        free(launch->programs[i].binding.unit);
        free(launch->programs[i].binding.domain);
        free(launch->programs[i].binding.list);
    }
    free(launch->programs);
    char *texts[] = {launch->directory, launch->restriction, launch->exclusion, launch->ranking,
                     launch->memory};
    for (size_t i = 0; i < COUNT_OF(texts); i++) free(texts[i]);
    words_free(&launch->variables);
    words_free(&launch->host_names);
    free(launch->node_of_host);
    free(launch->host_of_rank);
    words_free(&launch->processor_lists);
}

int launch_program_of(const struct launch *launch, int rank) {
    int program = 0;
    while (rank >= launch->programs[program].ranks) rank -= launch->programs[program++].ranks;
    return program;
}

int launch_host_at(const struct launch *launch, int node) {
    for (int host = 0; host < launch->host_names.count; host++)
        if (launch->node_of_host[host] == node) return host;
    return -1;
}
