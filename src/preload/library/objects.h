/* What the dynamic linker has loaded, and how it has bound it. An object is known by its path,
 * which is empty for the program itself; NULL stands for none. */
#ifndef KERNRANK_PRELOAD_LIBRARY_OBJECTS_H
#define KERNRANK_PRELOAD_LIBRARY_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

const char *object_holding(const void *address);
/* The object of this number, in the order of loading. */
const char *object_at(int number);
/* Grows whenever an object is loaded or unloaded. */
uint64_t objects_revision(void);
/* As the object or one of its dependencies defines it; or NULL. */
void *object_symbol(const char *object, const char *name);
/* Sets a function pointer, to which ISO C has no cast, and says whether it is not NULL. */
bool symbol_store(void *function_pointer, void *symbol);
/* Declares such a pointer, for a list of functions. */
#define FUNCTION_POINTER(name, ...) __typeof__(name) *name;

enum { MOST_BINDINGS = 8 };

/* An object's references to the functions of cuBLAS, or to those of cuBLASLt. */
struct references {
    bool has_function; /* one of them is to the function that was asked about */
    char version[64];  /* of the symbol that that one wants, or empty */
    /* The other objects that any of them have been bound to so far, up to a NULL. */
    const char *bound_to[MOST_BINDINGS + 1];
};

struct references object_references(const char *object, const char *function);

bool is_lt_function(const char *name);

#endif
