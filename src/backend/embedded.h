/* The kernel sources and headers that are built into the program (EMBEDDED in the makefile). */
#ifndef KERNRANK_BACKEND_EMBEDDED_H
#define KERNRANK_BACKEND_EMBEDDED_H

struct embedded_source {
    const char *path; /* under src/, as an #include names it; NULL ends the table */
    const char *text;
};

extern const struct embedded_source embedded_sources[];

#endif
