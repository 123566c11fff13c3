#include "api/results.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "api/bundling.h"
#include "kernel/declared/reader.h"
#include "problem/spec.h"

static kernrank_results *results_new(struct mapping mapping, enum kernrank_mode mode,
                                     const char *notices) {
    kernrank_results *results = xcalloc(1, sizeof *results);
    *results = (kernrank_results){1, mode, mapping, xstrdup(notices), tracer_find()};
    for (const char *at = exchange_at(mapping.exchange, mapping.exchange->declarations_at); *at;
         at += strlen(at) + 1) {
        struct error ignored; /* kernrank has read the same text */
        const struct operation *operation = declaration_restore(at + 1, &ignored);
        if (operation && *at == IMPLIED_DECLARATION)
            VEC_PUSH(&results->operations, operation);
    }
    return results;
}

bool results_parse_problem(const kernrank_results *results, const char *line,
                           struct problem *problem, struct error *error) {
    const char *name = line + strspn(line, " \t\r\n");
    size_t length = strcspn(name, " \t\r\n");
    for (size_t i = 0; i < results->operations.count && !strstr(line, " " DEFINITION_KEY "=");
         i++) {
        const struct operation *own = results->operations.items[i];
        if (strncasecmp(own->name, name, length) != 0 || own->name[length])
            continue;
        SCOPED_PTR char *whole =
            xasprintf("%s " DEFINITION_KEY "=%s%s", own->name, own->definition, name + length);
        return problem_parse(whole, problem, error);
    }
    return problem_parse(line, problem, error);
}

enum kernrank_status kernrank_load(const char *const *paths, const char *const *flags,
                                   kernrank_results **results) {
    if (results)
        *results = NULL;
    if (!results || !paths || !*paths)
        return message_set(KERNRANK_BAD_INPUT,
                           "kernrank_load needs a results file, and a place for the results");
    struct mapping mapping;
    SCOPED(strbuf) notices = {0};
    enum kernrank_status status = bundling_run(paths, flags, &mapping, &notices);
    if (!status)
        *results = results_new(mapping, KERNRANK_LOADED, strbuf_text(&notices));
    return status;
}

enum kernrank_status kernrank_attach(kernrank_results **results) {
    const char *path = secure_getenv(EXCHANGE_VARIABLE);
    if (!results)
        return message_set(KERNRANK_BAD_INPUT, "kernrank_attach needs a place for the results");
    *results = NULL;
    if (!path)
        return message_set(KERNRANK_MISS,
                           "this process was not started by kernrank record, tune or apply");
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return message_set(errno == ENOENT ? KERNRANK_MISS : KERNRANK_FAILED,
                           "%s: %s; the kernrank that started this process may have ended", path,
                           strerror(errno));
    struct mapping mapping;
    bool mapped = mapping_open(fd, &mapping);
    close(fd);
    if (!mapped)
        return message_set(KERNRANK_FAILED,
                           "this libkernrank does not belong to the kernrank that started the "
                           "process; use those of one installation");
    *results = results_new(mapping,
                           mapping.exchange->replaces ? KERNRANK_APPLYING : KERNRANK_RECORDING, "");
    return KERNRANK_OK;
}

enum kernrank_mode kernrank_results_mode(const kernrank_results *results) {
    return results ? results->mode : KERNRANK_LOADED;
}

const char *kernrank_results_notices(const kernrank_results *results) {
    return results ? results->notices : "";
}

const char *kernrank_results_problems(const kernrank_results *results) {
    const struct exchange *exchange = results ? results->mapping.exchange : NULL;
    return exchange && exchange->problems_at ? exchange_at(exchange, exchange->problems_at) : "";
}

int kernrank_results_want_passes(const kernrank_results *results) {
    return results && results->mode != KERNRANK_LOADED &&
           (results->mapping.exchange->itemises || results->tracer.enter);
}

void kernrank_results_free(kernrank_results *results) {
    if (!results || --results->users)
        return;
    mapping_close(&results->mapping);
    free(results->notices);
    VEC_FREE(&results->operations);
    free(results);
}
