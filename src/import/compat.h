/* The flags of cuGemmProf and ReduceTensorTest, for our own command line and for importing theirs.
 * Those that describe a problem become a spec here; the caller acts on the others. */
#ifndef KERNRANK_IMPORT_COMPAT_H
#define KERNRANK_IMPORT_COMPAT_H

#include "problem/spec.h"

/* MIOpenDriver has no flags here; miopen.c turns its own into those of ReduceTensorTest. */
enum compat_tool { COMPAT_NONE, COMPAT_MIOPEN, COMPAT_CUGEMMPROF, COMPAT_REDUCE_TENSOR_TEST };
extern const char *const compat_tool_names[];

struct compat_flag {
    char letter;          /* 0 if there is no short form */
    const char *name;     /* without dashes; NULL if there is no long form */
    const char *argument; /* NULL if it takes none */
    const char *help;     /* NULL ends the table */
    enum compat_tool tool;
    const char *key; /* the problem field that it sets; NULL if it says how a run is done */
};

extern const struct compat_flag compat_flags[];

/* The values of --type. The first COMPAT_NUMBERED_TYPES also go by cuGemmProf's numbers. */
extern const struct choice *const compat_types;
enum { COMPAT_NUMBERED_TYPES = 10 };

/* The flag that "-m", "-m64", "--type" or "--type=5" names, never by abbreviation; otherwise NULL.
 * `value` receives the argument that is part of the word, or NULL. */
const struct compat_flag *compat_find(const char *word, const char **value);

/* Adds a flag to `compat`, a spec that starts as zeros and has no operation until a flag with a key
 * describes a problem. `value` is NULL for a flag without an argument. */
bool compat_apply(struct spec *compat, const struct compat_flag *flag, const char *value,
                  struct error *error);
/* The problem that the flags describe, with the tool's defaults; without any flag, cuGemmProf's
 * default problem. `words` may be NULL, or add "[OPERATION] key=value..." to the flags. Free the
 * spec whether or not this succeeds. */
bool compat_spec(const struct spec *compat, const struct strings *words, struct spec *spec,
                 struct error *error);

#endif
