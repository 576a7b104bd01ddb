/* The page is report.html, then the job's figures as JSON, then report.js, which draws them. */
#include "report/report.h"

#include "base/error.h"
#include "base/prefix.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int cannot_write(const char *path) {
    return FAIL(SL_ERR_IO, "cannot write the report %s: %s", path, strerror(errno));
}

static int read_part(const char *name, struct bytes *text) {
    char *path = text_format("%s/share/sluice/%s", install_prefix(), name);
    FILE *file = fopen(path, "re");
    int error =
        file ? SL_SUCCESS
             : FAIL(SL_ERR_IO, "--report needs %s, a part of Sluice: %s", path, strerror(errno));
    for (size_t got = 1; file && got; text->length += got)
        got = fread(bytes_reserve(text, BUFSIZ), 1, BUFSIZ, file);
    if (file) fclose(file);
    free(path);
    return error;
}

static struct bytes markup, script;

static bool has_web_name(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (!strcasecmp(ending, ".html") || !strcasecmp(ending, ".htm"));
}

int report_check_path(const char *path) {
    struct stat old;
    bool exists = !stat(path, &old);
    /* As in `mpirun --report ./program input`, with the page's name forgotten. */
    if (exists && S_ISREG(old.st_mode) && old.st_size && !has_web_name(path))
        return FAIL(SL_ERR_ARG, "--report would replace %s; give it a name that ends in .html",
                    path);
    if (exists && S_ISDIR(old.st_mode))
        return FAIL(SL_ERR_ARG, "--report needs the name of a file, and %s is a folder", path);
    char *folder = text_copy(path);
    bool refused = exists ? access(path, W_OK) : !*path || access(dirname(folder), W_OK | X_OK);
    free(folder);
    if (refused) return cannot_write(path);
    int error = read_part("report.html", &markup);
    return error ? error : read_part("report.js", &script);
}

/* Without "<", nothing in the text can end the element that holds it. */
static void put_string(FILE *page, const char *text) {
    putc('"', page);
    for (; *text; text++)
        fprintf(page, (unsigned char)*text < ' ' || strchr("\"\\<", *text) ? "\\u%04x" : "%c",
                *text);
    putc('"', page);
}

static const char *comma(int index) {
    return index ? "," : "";
}

static void put_strings(FILE *page, const struct words *words) {
    putc('[', page);
    for (int i = 0; i < words->count; i++) {
        fputs(comma(i), page);
        put_string(page, words->items[i]);
    }
    putc(']', page);
}

/* Each that is not empty, as its index, messages and bytes. */
static void put_tallies(FILE *page, const struct tally *tallies, int count) {
    putc('[', page);
    for (int i = 0, written = 0; i < count; i++)
        if (tallies[i].messages)
            fprintf(page, "%s[%d,%" PRIu64 ",%" PRIu64 "]", comma(written++), i,
                    tallies[i].messages, tallies[i].bytes);
    putc(']', page);
}

static void put_job(FILE *page, const struct launch *launch, int status) {
    fprintf(page,
            "\"version\":\"" SLUICE_VERSION "\",\"ended\":%lld,\"status\":%d,\n\"programs\":[",
            (long long)time(NULL), status);
    for (int i = 0; i < launch->program_count; i++) {
        fputs(comma(i), page);
        put_strings(page, &launch->programs[i].arguments);
    }
    fputs("],\n\"hosts\":", page);
    put_strings(page, &launch->host_names);
}

static void put_ranks(FILE *page, const struct launch *launch, const struct sums *sums) {
    fputs("\"ranks\":[", page);
    for (int rank = 0; rank < sums->size; rank++) {
        const struct rank_sums *own = &sums->ranks[rank];
        fprintf(page, "%s\n{\"host\":%d", comma(rank), launch->host_of_rank[rank]);
        if (own->handed_in)
            fprintf(page,
                    ",\"elapsed\":%.6f,\"waited\":%.6f,\"messages\":%" PRIu64 ",\"bytes\":%" PRIu64,
                    (double)own->elapsed * 1e-9, (double)own->waited * 1e-9, own->started.messages,
                    own->started.bytes);
        putc('}', page);
    }
    putc(']', page);
}

static void put_traffic(FILE *page, const struct sums *sums) {
    static const char *const names[LEDGER_KINDS] = {"pointToPoint", "collective", "oneSided"};
    fprintf(page, "\"bandWidth\":%d,\"bands\":%d,\"traffic\":{", sums->band_width, sums->bands);
    for (int kind = 0; kind < LEDGER_KINDS; kind++) {
        fprintf(page, "%s\n\"%s\":{\"sizes\":", comma(kind), names[kind]);
        put_tallies(page, sums->sizes[kind], LEDGER_SIZE_CLASSES);
        fputs(",\"flows\":", page);
        put_tallies(page, sums->flows[kind], sums->bands * sums->bands);
        putc('}', page);
    }
    putc('}', page);
}

static void put_algorithms(FILE *page, const struct sums *sums) {
    static const char *const operations[LEDGER_OPERATIONS] = {LEDGER_OPERATION_NAMES};
    static const char *const algorithms[LEDGER_ALGORITHMS] = {LEDGER_ALGORITHM_NAMES};
    fputs("\"algorithms\":[", page);
    for (int operation = 0, written = 0; operation < LEDGER_OPERATIONS; operation++)
        for (int way = 0; way < LEDGER_ALGORITHMS; way++)
            if (sums->runs[operation][way])
                fprintf(page, "%s\n[\"%s\",\"%s\",%" PRIu64 "]", comma(written++),
                        operations[operation], algorithms[way], sums->runs[operation][way]);
    putc(']', page);
}

int report_write(const char *path, const struct launch *launch, const struct sums *sums,
                 int status) {
    FILE *page = fopen(path, "we");
    if (!page) return cannot_write(path);
    fwrite(markup.data, 1, markup.length, page);
    fputs("<script type=\"application/json\" id=\"figures\">{", page);
    put_job(page, launch, status);
    fputs(",\n", page);
    put_ranks(page, launch, sums);
    fputs(",\n", page);
    put_traffic(page, sums);
    fputs(",\n", page);
    put_algorithms(page, sums);
    fputs("}</script>\n<script>\n", page);
    fwrite(script.data, 1, script.length, page);
    fputs("</script>\n", page);
    bool failed = ferror(page);
    return fclose(page) || failed ? cannot_write(path) : SL_SUCCESS;
}
