/* Chooses a file's importer, by name or by content. */
#ifndef KERNRANK_IMPORT_DETECT_H
#define KERNRANK_IMPORT_DETECT_H

#include "formats/lines.h"
#include "import/import.h"

/* The lines read before the format was known, one after another with their terminators. */
struct held_lines {
    struct strbuf text;
    size_t first_number;
};

/* The one that --from names; otherwise NULL, and an error that lists them. */
const struct importer *importer_named(const char *name, struct error *error);
/* Reads until the format is known. `held` starts empty at line 1, and gets the lines that the
 * importer must still see. NULL, with the error set, if no importer recognises the file. */
const struct importer *importer_detect(struct lines *lines, struct held_lines *held,
                                       struct error *error);

#endif
