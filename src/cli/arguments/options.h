/* The flags, declared once for the parser, the help and the check of the manual. */
#ifndef KERNRANK_CLI_ARGUMENTS_OPTIONS_H
#define KERNRANK_CLI_ARGUMENTS_OPTIONS_H

#include "cli/arguments/command_table.h"
#include "dispatch/dispatch.h"
#include "import/compat.h"
#include "import/import.h"
#include "problem/settings.h"

#define DEBUG_FOLDER "kernrank-debug" /* where -g writes */

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_CUGEMMPROF };
enum { ROWS_DEFAULT = -1, ROWS_ALL = 0 };

struct options;

struct flag {
    const char *name;     /* without dashes; NULL if there is only a letter */
    const char *argument; /* NULL if it takes none */
    const char *help;
    unsigned commands; /* a bit for each enum command_id that takes it */
    bool (*apply)(const struct flag *flag, struct options *options, struct error *error);
    size_t offset; /* into struct options, for the plain kinds */
    char letter;
    const char *section;              /* its heading in the help */
    const struct field *field;        /* how its value is read, and its choices; may be NULL */
    const struct compat_flag *compat; /* if it is another tool's */

    bool given;
    const char *value; /* the latest that was given */
};
struct flags VEC_OF(struct flag);

/* What the command line says. Text that was not given is NULL. */
struct options {
    enum command_id command;
    struct flags flags;
    struct strings words;   /* the operands, without the command */
    size_t words_before_vs; /* of compare; 1 without --vs */
    char **application;     /* of top, record, tune and apply: what follows "--", if anything */
    bool help, version;

    /* What command_input.h makes of the operands: a spec or paths, and neither if there is none. */
    struct spec spec;
    struct strings paths;

    struct settings settings;
    uint64_t settings_given; /* a bit for each row of settings_fields */
    struct spec compat;      /* what the flags of other tools say of a problem */
    bool cugemmprof_flags;   /* one was given, so its default problem applies */
    bool needs_run;          /* a flag was given that the workstation has no use for */

    const char *output_path, *dump_folder, *load_folder;
    bool resume, force, debug;
    struct strings kernel_paths, candidates;
    const struct operation *declared; /* by the last operation file among those, or NULL */
    enum format format;
    int64_t rows;
    int grouping;          /* enum trace_grouping */
    double total_budget_s; /* 0 for none */
    int64_t shard, shard_count;

    struct dispatch_options dispatch; /* of the commands that build tables */
    struct strings queries;
    bool measure;

    double margin_percent;
    bool vs, retune, report, check, no_graph_scratch, gpu_bound, no_trace, quick;
    struct import_options import;
    int export_to;
    int assumed; /* enum trait */
    const char *prefix;
    bool binaries;
};

/* Every flag: our own, one for each setting, and those of other tools. */
struct flags flags_all(void);
/* The flag whose name is the text up to any '=', and the one with that letter; otherwise NULL. */
struct flag *flags_named(const struct flags *flags, const char *text);
struct flag *flags_with_letter(const struct flags *flags, char letter);
/* "--name", or "-x" if it has no name. */
struct label flag_label(const struct flag *flag);

/* Free the options whether or not this succeeds. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);
/* `base` with the settings that the command line gives. */
struct settings options_override(const struct options *options, struct settings base);
/* Whether input and output are a terminal, and no flag asks for printed rows. */
bool options_allow_screen(const struct options *options);
void options_free(struct options *options);

#endif
