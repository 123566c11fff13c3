/* The terminal workstation. */
#ifndef KERNRANK_UI_WORKSTATION_H
#define KERNRANK_UI_WORKSTATION_H

#include "import/import.h"
#include "problem/settings.h"
#include "problem/spec.h"

/* What to open on; at most one of the first four is set. Nothing here is taken over. */
struct workstation_start {
    const struct spec *spec;  /* a problem line; without input, an example that suits the device */
    const char *profile_path; /* or that of a file to import, such as a model's config.json */
    const struct problems *problems;
    struct strings results_paths; /* shown as saved; no device is opened until something is run */

    struct import_options import; /* for such a file */
    struct settings settings;
    struct strings kernel_paths;
    const char *output_path;  /* -o: results are appended here as they come; may be NULL */
    bool resume, force;       /* what to do if that file exists */
    const char *debug_folder; /* -g: receives the tensors of wrong answers; may be NULL */
    /* NULL unless quitting returns to top. It is then a warning that stays on the screen, or "". */
    const char *from_top;
};

/* Runs on the terminal of standard input and output until the user quits, and restores it. Keeps
 * what libraries print on descriptors 1 and 2 off the screen. Returns false, with the terminal
 * restored, for bad input or a terminal that cannot be used. */
bool workstation_run(const struct workstation_start *start, struct error *error);
/* The same on a terminal that is open, and stays so. Adds the files that results were saved to, if
 * they are new to the list. If a signal ends it, unsaved work is rescued and `ending_signal`
 * receives the number; otherwise 0. */
bool workstation_visit(const struct workstation_start *start, struct strings *results_paths,
                       int *ending_signal, struct error *error);

#endif
