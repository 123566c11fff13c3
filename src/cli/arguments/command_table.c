#include "cli/arguments/command_table.h"

#include <string.h>

const struct command_words command_table[COMMAND_COUNT] = {
    [COMMAND_WORKSTATION] = {"", "[INPUT]", "the workstation; acts as run without a terminal"},
    [COMMAND_RUN] = {"run", "INPUT", "rank without a screen"},
    [COMMAND_LIST] = {"list", "INPUT", "print the expanded problems"},
    [COMMAND_NEW] = {"new", "PROBLEM", "print a working kernel file to start from"},
    [COMMAND_SHOW] = {"show", "RESULTS...", "open saved results, or a trace"},
    [COMMAND_REPLAY] = {"replay", "RESULTS...", "race the saved winners against today's default"},
    [COMMAND_COMPARE] = {"compare", "OLD NEW", "faster, slower or same, for each problem"},
    [COMMAND_DISPATCH] = {"dispatch", "RESULTS...", "print tables from sizes to winners"},
    [COMMAND_IMPORT] = {"import", "FILE...", "print a profile made from other tools' files"},
    [COMMAND_EXPORT] = {"export", "RESULTS...", "print the winners and their tables as source"},
    [COMMAND_TOP] = {"top", "-- COMMAND...", "show where a command's GPU time goes"},
    [COMMAND_RECORD] = {"record", "-o PROFILE -- COMMAND...",
                        "write the problems that a command calls"},
    [COMMAND_TUNE] = {"tune", "-o RESULTS -- COMMAND...",
                      "record a command, and rank what it calls"},
    [COMMAND_APPLY] = {"apply", "RESULTS... -- COMMAND...", "run a command with the winners"},
    [COMMAND_DEVICES] = {"devices", "", "list what was found"},
    [COMMAND_SELFTEST] = {"selftest", "", "check every provider on this device"},
    [COMMAND_HELP] = {"help", "[TOPIC]", "more on a command, an operation or another topic"},
    [COMMAND_COMPLETE] = {"complete", "-- WORD...", "what the last word could become, for shells"},
};

enum command_id command_table_find(const char *word) {
    for (int id = COMMAND_RUN; id < COMMAND_COUNT; id++)
        if (strcmp(command_table[id].name, word) == 0)
            return (enum command_id)id;
    return COMMAND_WORKSTATION;
}

bool command_table_runs_application(enum command_id id) {
    return id == COMMAND_TOP || id == COMMAND_RECORD || id == COMMAND_TUNE || id == COMMAND_APPLY;
}
