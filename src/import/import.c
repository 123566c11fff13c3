#include "import/import.h"

#include <inttypes.h>

#include "import/detect.h"
#include "import/reader.h"

const struct choice import_conventions[] = {
    {"blas", CONVENTION_BLAS, NULL, "column-major"},
    {"row", CONVENTION_ROW, NULL, "row-major"},
    {"linear", CONVENTION_LINEAR, NULL, "x[M,K] times w[N,K] transposed"},
    {0},
};

const struct importer importers[] = {
    {"torch-trace", "a PyTorch profiler trace with shapes, plain or gzipped", &torch_trace_reader},
    {"hf-config", "a Hugging Face model's config.json", &model_config_reader},
    {"inductor", "the AUTOTUNE log of torch.compile", &inductor_log_reader},
    {"cublaslt", "a cuBLASLt log (CUBLASLT_LOG_LEVEL=2 or more)", &cublaslt_log_reader},
    {"cublas", "a cuBLAS log (CUBLAS_LOGINFO_DBG=1)", &cublas_log_reader},
    {"tunableop", "PyTorch TunableOp's untuned or results file", &tunableop_reader},
    {"benchdnn", "a benchdnn batch file; its options or folder tell the driver", &benchdnn_reader},
    {"benchdnn-matmul", "a batch file of benchdnn's matmul driver", &benchdnn_reader, "matmul"},
    {"benchdnn-reduction", "a batch file of its reduction driver", &benchdnn_reader, "reduction"},
    {"benchdnn-prelu", "a batch file of its prelu driver", &benchdnn_reader, "prelu"},
    {"commands",
     "command lines of cutlass_profiler, hipblaslt-bench, rocblas-bench or the next three",
     &commands_reader},
    {"miopen", "MIOpenDriver reduce command lines", &commands_reader, "MIOpenDriver"},
    {"cugemmprof", "cuGemmProf command lines", &commands_reader, "cuGemmProf"},
    {"reducetensortest", "ReduceTensorTest command lines", &commands_reader, "ReduceTensorTest"},
    {"csv", "a table of GEMM sizes, of linear layers or of a benchmark's results", &table_reader},
    {"kernrank", "what kernrank prints, in any format", &listing_reader},
    {0},
};

static bool read_line(struct reading *reading, void *state, size_t number, char *line,
                      struct error *error) {
    reading->line = number;
    bool ok = reading->importer->reader->read(reading, state, line, error) &&
              tally_check_limit(&reading->tally, error);
    return ok || error_prefix(error, "%s:%zu", reading->file, number);
}

static bool read_lines(struct reading *reading, struct lines *lines, struct held_lines *held,
                       struct error *error) {
    const struct reader *reader = reading->importer->reader;
    SCOPED_PTR void *state = xcalloc(1, reader->state_bytes + 1);
    bool ok = true;
    for (size_t at = 0, number = held->first_number; ok && at < held->text.length; number++) {
        char *line = held->text.data + at;
        at += strlen(line) + 1;
        ok = read_line(reading, state, number, line, error);
    }
    for (char *line; ok && (line = lines_next(lines, error));)
        ok = read_line(reading, state, lines->number, line, error);
    ok = ok && !lines->failed &&
         (!reader->finish || reader->finish(reading, state, error) ||
          error_prefix(error, "%s", reading->file));
    if (reader->release)
        reader->release(state);
    return ok;
}

/* Takes over the text. */
static void add_notice(struct import *import, char *text) {
    struct strbuf printable = {0};
    text_add_printable(&printable, text);
    VEC_PUSH(&import->notices, strbuf_take(&printable));
    free(text);
}

static bool read_file(struct reading *reading, const char *path, const struct importer *named,
                      struct import *import, struct error *error) {
    struct lines lines;
    struct held_lines held = {.first_number = 1};
    int64_t taken = reading->taken, left_out = reading->left_out;
    bool ok = lines_open(&lines, path, error);
    reading->file = lines.name;
    reading->importer = named || !ok ? named : importer_detect(&lines, &held, error);
    ok = ok && reading->importer && read_lines(reading, &lines, &held, error);
    if (ok)
        VEC_PUSH(&import->sources,
                 xasprintf("Imported from %s (%s)", lines.name, reading->importer->name));
    if (ok && reading->taken == taken && reading->left_out == left_out)
        add_notice(import, xasprintf("%s: holds no problem, read as %s", lines.name,
                                     reading->importer->summary));
    strbuf_free(&held.text);
    lines_close(&lines);
    return ok;
}

static bool check_option(const char *flag, const char *key, const char *value,
                         struct error *error) {
    return !value || value_check(&gemm_operation, key, value, error) ||
           error_prefix(error, "%s", flag);
}

static char *remark_text(const struct remark *remark) {
    if (!remark->verb)
        return xasprintf("%s: %s", remark->first_place, remark->text);
    return xasprintf("%s: %s %" PRId64 "%s: %s", remark->first_place, remark->verb, remark->count,
                     remark->count > 1 ? " (the first is here)" : "", remark->text);
}

static void add_closing_notices(const struct reading *reading, struct strings *notices) {
    if (reading->has_unpaired_cublas && reading->has_unpaired_cublaslt)
        strings_add(notices, "a cuBLAS log and a cuBLASLt log were counted apart; if they are of "
                             "one run, join them with cat so that each call counts once");
    const struct import_options *options = reading->options;
    if (options->types && !reading->used_types)
        strings_add(notices, "--types was not used: it is for models, and files without a type");
    if (options->tokens && !reading->used_tokens)
        strings_add(notices, "--tokens was not used: it is for models and tables of linear layers");
    if (options->convention && !reading->used_convention)
        strings_add(notices,
                    "--convention was not used: the file says how its matrices are stored");
    if (options->tensor_parallel && !reading->used_tensor_parallel)
        strings_add(notices, "--tp was not used: it is for a model's config.json");
    size_t count = reading->tally.problems.count;
    char *summary = xasprintf("imported %s as %s; left out %" PRId64,
                              text_counted((size_t)reading->taken, "call").text,
                              text_counted(count, "problem").text, reading->left_out);
    VEC_PUSH(notices, summary);
}

bool import_files(const struct strings *paths, const struct import_options *options,
                  struct import *import, struct error *error) {
    const struct importer *named = options->from ? importer_named(options->from, error) : NULL;
    struct reading reading = {options, .blank_gemm = tally_blank(&gemm_operation)};
    bool ok = (named || !options->from) &&
              check_option("--types", "types", options->types, error) &&
              check_option("--tokens", "n", options->tokens, error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = read_file(&reading, paths->items[i], named, import, error);
    for (size_t i = 0; i < reading.remarks.count; i++) {
        if (ok)
            add_notice(import, remark_text(&reading.remarks.items[i]));
        free(reading.remarks.items[i].text);
        free(reading.remarks.items[i].first_place);
    }
    ok = ok && (reading.tally.problems.count || error_set(error, "there is no problem to import"));
    if (ok) {
        add_closing_notices(&reading, &import->notices);
        import->problems = reading.tally.problems;
        reading.tally.problems = (struct problems){0};
    }
    tally_free(&reading.tally);
    VEC_FREE(&reading.remarks);
    strmap_free(&reading.remark_index);
    return ok;
}

void import_free(struct import *import) {
    VEC_FREE(&import->problems);
    strings_free(&import->sources);
    strings_free(&import->notices);
}
