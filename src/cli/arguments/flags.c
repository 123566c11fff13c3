/* The table of flags, and what each does to the options. */
#include <inttypes.h>

#include "cli/arguments/options.h"
#include "device/cublas_copy.h"
#include "dispatch/pin.h"
#include "top/rows.h"

#define ONLY(command) (1U << COMMAND_##command)
#define RANKING (ONLY(RUN) | ONLY(REPLAY))
#define RACING (RANKING | ONLY(WORKSTATION))
/* list takes the flags of run, so that it can stand in for it on any command line. */
#define LIKE_RUN (RANKING | ONLY(LIST))
#define WITH_SCREEN (LIKE_RUN | ONLY(WORKSTATION))
#define WITH_SETTINGS (WITH_SCREEN | ONLY(SELFTEST))
#define PRINTING (LIKE_RUN | ONLY(SHOW) | ONLY(COMPARE) | ONLY(DISPATCH) | ONLY(DEVICES))
#define WITH_TRACES (ONLY(TOP) | ONLY(SHOW) | ONLY(COMPARE))
#define WITH_TABLES (ONLY(DISPATCH) | ONLY(EXPORT)) /* the commands that build dispatch tables */
#define WITH_SPANS (ONLY(RUN) | ONLY(LIST) | ONLY(TUNE))
#define WITH_MODELS (ONLY(WORKSTATION) | ONLY(RUN) | ONLY(LIST) | ONLY(IMPORT))
#define ANY_COMMAND (~0U)
#define AT(member) offsetof(struct options, member)

static void *member_of(const struct flag *flag, struct options *options) {
    return (char *)options + flag->offset;
}

static bool set_true(const struct flag *flag, struct options *options, struct error *error) {
    (void)error;
    *(bool *)member_of(flag, options) = true;
    return true;
}

static bool set_text(const struct flag *flag, struct options *options, struct error *error) {
    *(const char **)member_of(flag, options) = flag->value;
    return *flag->value || error_set(error, "needs a value");
}

static bool add_text(const struct flag *flag, struct options *options, struct error *error) {
    strings_add_new(member_of(flag, options), flag->value);
    return *flag->value || error_set(error, "needs a value");
}

static bool set_field(const struct flag *flag, struct options *options, struct error *error) {
    return field_parse(flag->field, flag->value, options, error);
}

static bool change_setting(struct options *options, const char *key, const char *value,
                           struct error *error) {
    if (!settings_set(&options->settings, key, value, error))
        return false;
    options->settings_given |= UINT64_C(1)
                               << (field_find(settings_fields, key, error) - settings_fields);
    return true;
}

static bool set_setting(const struct flag *flag, struct options *options, struct error *error) {
    return change_setting(options, flag->field->key, flag->argument ? flag->value : "yes", error);
}

static bool set_mode(const struct flag *flag, struct options *options, struct error *error) {
    int before = options->settings.mode;
    return change_setting(options, "mode", text_starts_with(flag->name, "check") ? "check" : "time",
                          error) &&
           (before == MODE_BOTH || before == options->settings.mode ||
            error_set(error, "a run cannot both check only and time only"));
}

static bool set_shard(const struct flag *flag, struct options *options, struct error *error) {
    SCOPED(strings) parts = {0};
    text_split(flag->value, '/', &parts);
    bool ok = parts.count == 2 && text_to_integer(parts.items[0], &options->shard) &&
              text_to_integer(parts.items[1], &options->shard_count) && options->shard >= 1 &&
              options->shard <= options->shard_count;
    return ok ||
           error_set(error, "\"%.40s\" is not I/N with I from 1 to N, such as 2/8", flag->value);
}

/* The loader reads the variable, for which this flag is another name. */
static bool set_cublas(const struct flag *flag, struct options *options, struct error *error) {
    (void)options;
    struct cublas_copy copy;
    if (!*flag->value)
        return error_set(error, "needs a value");
    return cublas_copy_find(flag->value, 0, &copy, error) &&
           (setenv(CUBLAS_COPY_VARIABLE, flag->value, 1) == 0 || error_set(error, "out of memory"));
}

static bool set_vs(const struct flag *flag, struct options *options, struct error *error) {
    options->words_before_vs = options->words.count;
    return options->vs ? error_set(error, "is given twice") : set_true(flag, options, error);
}

static bool add_pin(const struct flag *flag, struct options *options, struct error *error) {
    struct pin pin;
    return pin_parse(flag->value, &pin, error) && add_text(flag, options, error);
}

/* Adds cuGemmProf's numbers, which count from `first`, to the algos setting. */
static bool add_algos(const char *list, int64_t first, int64_t most, struct options *options,
                      struct error *error) {
    SCOPED(strings) items = {0};
    SCOPED(strbuf) algos = {0};
    text_split(list, ',', &items);
    strbuf_add(&algos, options->settings.algos);
    for (size_t i = 0; i < items.count; i++) {
        int64_t number;
        if (!text_to_integer(items.items[i], &number) || number < -1 || number > most)
            return error_set(error, "\"%.40s\" is not one of 0 to %" PRId64, items.items[i], most);
        strbuf_printf(&algos, "%s%" PRId64, algos.length ? "," : "", first + number);
    }
    bool wants_all = flags_named(&options->flags, "all_algo")->given;
    return change_setting(options, "algos", wants_all ? "" : strbuf_text(&algos), error);
}

static bool set_compat(const struct flag *flag, struct options *options, struct error *error) {
    const char *name = flag->name ? flag->name : "";
    options->cugemmprof_flags |= flag->compat->tool == COMPAT_CUGEMMPROF;
    if (flag->letter == 'd' || flag->letter == 'l')
        return change_setting(options, flag->letter == 'd' ? "device" : "samples", flag->value,
                              error);
    if (strcmp(name, "algo") == 0)
        return add_algos(flag->value, 0, 23, options, error);
    if (strcmp(name, "tensor_algo") == 0)
        return add_algos(flag->value, 100, 15, options, error);
    if (strcmp(name, "all_algo") == 0)
        return change_setting(options, "algos", "", error);
    return compat_apply(&options->compat, flag->compat, flag->value, error);
}

static const struct choice formats[] = {
    {"table", FORMAT_TABLE},
    {"csv", FORMAT_CSV},
    {"json", FORMAT_JSON},
    {"markdown", FORMAT_MARKDOWN, "md"},
    {"cugemmprof", FORMAT_CUGEMMPROF},
    {0},
};

static const struct field format_field = {"format", FIELD_CHOICE, AT(format), "table",
                                          .choices = formats};
static const struct choice export_forms[] = {{"c", 0, NULL, "one header for C, C++ and CUDA"}, {0}};
static const struct field to_field = {"to", FIELD_CHOICE, AT(export_to), "c",
                                      .choices = export_forms};
static const struct choice assumptions[] = {
    {"nothing", 0, NULL, NULL},
    {"finite", TRAIT_FINITE, NULL, "no input is NaN or infinite"},
    {"any-tie", TRAIT_ANY_TIE, NULL, "the index of any equal term will do"},
    {"both", TRAIT_ASSUMPTIONS, NULL, NULL},
    {0},
};
static const struct field assume_field = {"assume", FIELD_CHOICE, AT(assumed), "nothing",
                                          .choices = assumptions};
static const struct field group_field = {"group", FIELD_CHOICE, AT(grouping), "problem",
                                         .choices = trace_groupings};
static const struct field rank_field = {"rank", FIELD_INTEGER, AT(rows)};
static const struct field total_field = {"total-budget", FIELD_REAL, AT(total_budget_s),
                                         .least = 0.001, .most = 1e8};
static const struct field margin_field = {"margin", FIELD_REAL, AT(margin_percent), "3",
                                          .most = 1e4};
static const struct field tolerance_field = {"tolerance", FIELD_REAL,
                                             AT(dispatch.tolerance_percent), "0", .most = 1e4};
static const struct field past_end_field = {"past-end", FIELD_CHOICE, AT(dispatch.past_end),
                                            "extend", .choices = past_end_choices};
static const struct field convention_field = {"convention", FIELD_CHOICE, AT(import.convention),
                                              .choices = import_conventions};
static const struct field tp_field = {"tp", FIELD_INTEGER, AT(import.tensor_parallel), .least = 1};

static const struct flag own_flags[] = {
    {"output", "FILE", "write the results, profile, trace, header or kernel file here",
     RACING | ONLY(TOP) | WITH_TABLES | ONLY(IMPORT) | ONLY(RECORD) | ONLY(TUNE) | ONLY(NEW),
     set_text, AT(output_path), 'o'},
    {"resume", NULL, "go on with that file, doing only the rest", RACING | ONLY(TUNE), set_true,
     AT(resume)},
    {"force", NULL, "replace that file",
     RACING | ONLY(TOP) | WITH_TABLES | ONLY(IMPORT) | ONLY(RECORD) | ONLY(TUNE) | ONLY(NEW),
     set_true, AT(force)},
    {"format", "FORMAT", "how to print", PRINTING | ONLY(TOP), set_field, .field = &format_field},
    {"rank", "ROWS", "rows to print for each problem, or of a trace; 0 for all",
     WITH_SCREEN | WITH_TRACES, set_field, .letter = 'r', .field = &rank_field},
    {"group", "WORD", "what makes a row of a trace", WITH_TRACES, set_field, .field = &group_field},
    {"kernel", "FILE",
     "a .cu, .cubin or .ptx file with your own kernel or operation; may be repeated",
     WITH_SETTINGS | WITH_TABLES | ONLY(APPLY) | ONLY(TUNE) | ONLY(RECORD) | ONLY(LIST) |
         ONLY(NEW) | ONLY(HELP),
     add_text, AT(kernel_paths)},
    {"cublas", "DIR", "use this copy of cuBLAS, such as an application's own",
     WITH_SETTINGS | ONLY(DISPATCH) | ONLY(DEVICES) | ONLY(TUNE), set_cublas},
    {"candidate", "TEXT", "race only this and the baselines; may be repeated", LIKE_RUN, add_text,
     AT(candidates)},
    {"check-only", NULL, "the same as --mode check", WITH_SCREEN, set_mode},
    {"time-only", NULL, "the same as --mode time", WITH_SCREEN, set_mode},
    {"dump", "DIR", "write the inputs and the winner's outputs as .npy files", LIKE_RUN, set_text,
     AT(dump_folder)},
    {"load", "DIR", "take the inputs from such files", LIKE_RUN, set_text, AT(load_folder)},
    {"debug", NULL, "write the tensors of a failed check to kernrank-debug/", WITH_SCREEN, set_true,
     AT(debug), 'g'},
    {"total-budget", "SECONDS", "time for all problems, spent on those that weigh most",
     LIKE_RUN | ONLY(TUNE), set_field, .field = &total_field},
    {"shard", "I/N", "do part I of N, counting from 1", LIKE_RUN, set_shard},
    {"retune", NULL, "replay: tune the stale problems again", ONLY(REPLAY), set_true, AT(retune)},
    {"margin", "PERCENT", "replay, compare: the least change that counts",
     ONLY(REPLAY) | ONLY(COMPARE), set_field, .field = &margin_field},
    {"vs", NULL, "compare: stands between several old and several new files", ONLY(COMPARE), set_vs,
     AT(vs)},
    {"by", "KEYS", "the keys of a dispatch table or a span, such as n,m", WITH_TABLES | WITH_SPANS,
     set_text, AT(dispatch.by)},
    {"tolerance", "PERCENT", "merge keys while one candidate is this near the best", WITH_TABLES,
     set_field, .field = &tolerance_field},
    {"pin", "PIN", "one candidate, or best, for a table or a range: best@n=1..64",
     WITH_TABLES | WITH_SPANS, add_pin, AT(dispatch.pins)},
    {"past-end", "WORD", "a look-up past the last key", WITH_TABLES, set_field,
     .field = &past_end_field},
    {"query", "KEY", "dispatch: look up a key, such as n=100; may be repeated", ONLY(DISPATCH),
     add_text, AT(queries)},
    {"measure", NULL, "dispatch: first race what merging and pins lack", ONLY(DISPATCH), set_true,
     AT(measure)},
    {"from", "KIND", "import: the kind of file, if its content does not tell", ONLY(IMPORT),
     set_text, AT(import.from)},
    {"convention", "WORD", "import: what a table means by M, N and K", ONLY(IMPORT), set_field,
     .field = &convention_field},
    {"types", "TYPES", "the types of a model, or of an imported file that has none", WITH_MODELS,
     set_text, AT(import.types)},
    {"tokens", "COUNTS", "the n of a model's linear layers (1024)", WITH_MODELS, set_text,
     AT(import.tokens)},
    {"tp", "GPUS", "a model's tensor-parallel degree (1)", WITH_MODELS, set_field,
     .field = &tp_field},
    {"to", "FORM", "export: what to make", ONLY(EXPORT), set_field, .field = &to_field},
    {"prefix", "NAME", "export: how its names begin, in place of tuned", ONLY(EXPORT), set_text,
     AT(prefix)},
    {"binaries", NULL, "export: add the compiled kernels, so that it builds without nvcc",
     ONLY(EXPORT), set_true, AT(binaries)},
    {"assume", "WHAT", "export, apply: also take kernels that assume this",
     ONLY(EXPORT) | ONLY(APPLY), set_field, .field = &assume_field},
    {"no-trace", NULL, "record, tune: only count calls, and leave CUPTI to the command",
     ONLY(RECORD) | ONLY(TUNE), set_true, AT(no_trace)},
    {"report", NULL, "apply: list the calls replaced and passed through, with reasons", ONLY(APPLY),
     set_true, AT(report)},
    {"check", NULL, "apply: compare each winner with the library on its first call", ONLY(APPLY),
     set_true, AT(check)},
    {"no-graph-scratch", NULL, "apply: keep winners that need scratch memory out of CUDA graphs",
     ONLY(APPLY), set_true, AT(no_graph_scratch)},
    {"gpu-bound", NULL, "apply: choose winners by GPU time, whatever they cost the host",
     ONLY(APPLY), set_true, AT(gpu_bound)},
    {"quick", NULL, "selftest: fewer candidates and no huge cases", ONLY(SELFTEST), set_true,
     AT(quick)},
    {"help", NULL, "print the help, with the type ids", ANY_COMMAND, set_true, AT(help), 'h'},
    {"version", NULL, "print the versions of kernrank and its libraries", ANY_COMMAND, set_true,
     AT(version)},
};

static const char *argument_of(const struct field *field) {
    if (field->is_switch)
        return NULL;
    return field->kind == FIELD_CHOICE ? "WORD" : field->kind == FIELD_TEXT ? "TEXT" : "NUMBER";
}

/* dispatch --measure keeps the saved settings, so that new times compare with the old. */
static unsigned takers_of(const struct field *setting) {
    if (text_list_has("ranges,counters,metrics", setting->key))
        return WITH_SCREEN;
    return WITH_SETTINGS |
           (text_list_has("mode,search,advice,algos", setting->key) ? 0 : ONLY(TUNE)) |
           (text_list_has("device,budget", setting->key) ? ONLY(DISPATCH) : 0);
}

/* Where the other tool's long name is one of ours, it only lends its letter. */
static void add_compat(struct flags *flags, const struct compat_flag *compat) {
    struct flag *ours = compat->name ? flags_named(flags, compat->name) : NULL;
    if (ours)
        ours->letter = compat->letter;
    else
        VEC_PUSH(flags,
                 (struct flag){compat->name, compat->argument, compat->help,
                               compat->letter == 'd' ? WITH_SETTINGS | ONLY(DISPATCH) | ONLY(TUNE)
                                                     : WITH_SCREEN,
                               set_compat, .letter = compat->letter,
                               .section = compat_tool_names[compat->tool], .compat = compat});
}

struct flags flags_all(void) {
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(own_flags); i++) {
        VEC_PUSH(&flags, own_flags[i]);
        flags.items[i].section = "Flags";
    }
    for (const struct field *field = settings_fields; field->key; field++)
        VEC_PUSH(&flags,
                 (struct flag){field->key, argument_of(field), field->help, takers_of(field),
                               set_setting, .section = "Settings", .field = field});
    for (const struct compat_flag *compat = compat_flags; compat->help; compat++)
        add_compat(&flags, compat);
    return flags;
}

struct flag *flags_named(const struct flags *flags, const char *text) {
    size_t length = strcspn(text, "=");
    for (struct flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (flag->name && strlen(flag->name) == length && text_starts_with(text, flag->name))
            return flag;
    return NULL;
}

struct flag *flags_with_letter(const struct flags *flags, char letter) {
    for (struct flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (letter && flag->letter == letter)
            return flag;
    return NULL;
}

struct label flag_label(const struct flag *flag) {
    struct label label;
    if (flag->name)
        TEXT_FORMAT(label.text, "--%s", flag->name);
    else
        TEXT_FORMAT(label.text, "-%c", flag->letter);
    return label;
}
