#include "export/binaries.h"

#include <inttypes.h>

#include "base/integer.h"

enum { WORDS_IN_LINE = 8 };

static const char *keep(struct strings *texts, const char *text) {
    if (!text)
        return NULL;
    strings_add(texts, text);
    return texts->items[texts->count - 1];
}

void binaries_add(struct binaries *binaries, const struct recipe *recipe, int64_t arch,
                  const char *candidate) {
    struct compile_job job = {(int)arch, keep(&binaries->texts, recipe->source),
                              keep(&binaries->texts, recipe->folder)};
    VEC_PUSH(&binaries->jobs, job);
    strings_add(&binaries->candidates, candidate);
}

/* Words give the image its alignment, and C limits the length of a string. */
static void add_words(struct strbuf *out, const struct strbuf *cubin) {
    for (size_t at = 0; at < cubin->length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, cubin->data + at, LESSER(sizeof word, cubin->length - at));
        strbuf_printf(out, "%s%#" PRIx64 ",", at / sizeof word % WORDS_IN_LINE ? "" : "\n", word);
    }
}

bool binaries_write(struct binaries *binaries, struct template *template, struct error *error) {
    struct strbuf *images = template_piece(template, "images");
    devices_compile(binaries->jobs.items, binaries->jobs.count);
    for (size_t i = 0; i < binaries->jobs.count; i++) {
        const struct compile_job *job = &binaries->jobs.items[i];
        if (job->failure)
            return error_set(error, "%s: %s", binaries->candidates.items[i], job->failure);
        strbuf_printf(images, "static const uint64_t %s_cubin_%zu[] = {", template->lower, i);
        add_words(images, &job->cubin);
        strbuf_add(images, "};\n");
        strbuf_printf(template_piece(template, "cubins"), "        %s_cubin_%zu,\n",
                      template->lower, i);
    }
    return true;
}

void binaries_free(struct binaries *binaries) {
    for (size_t i = 0; i < binaries->jobs.count; i++) {
        strbuf_free(&binaries->jobs.items[i].cubin);
        free(binaries->jobs.items[i].failure);
    }
    VEC_FREE(&binaries->jobs);
    strings_free(&binaries->texts);
    strings_free(&binaries->candidates);
}
