#include "preload/library/objects.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { VERSION_NUMBER_MASK = 0x7fff };

struct object_search {
    uintptr_t address; /* find the object that holds this; if it is 0, */
    int to_skip;       /* the one after so many */
    const char *path;
};

static int visit_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct object_search *search = data;
    bool found = !search->address && search->to_skip-- == 0;
    for (int i = 0; search->address && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        found |= part->p_type == PT_LOAD &&
                 search->address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz;
    }
    if (found)
        search->path = object->dlpi_name;
    return found;
}

const char *object_holding(const void *address) {
    struct object_search search = {(uintptr_t)address};
    if (address)
        dl_iterate_phdr(visit_object, &search);
    return search.path;
}

const char *object_at(int number) {
    struct object_search search = {.to_skip = number};
    dl_iterate_phdr(visit_object, &search);
    return search.path;
}

static int count_changes(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    *(uint64_t *)data = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

uint64_t objects_revision(void) {
    uint64_t revision = 0;
    dl_iterate_phdr(count_changes, &revision);
    return revision;
}

void *object_symbol(const char *object, const char *name) {
    void *handle = object && *object ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return symbol;
}

bool symbol_store(void *function_pointer, void *symbol) {
    memcpy(function_pointer, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

bool is_lt_function(const char *name) {
    return strncmp(name, "cublasLt", strlen("cublasLt")) == 0;
}

/* A value of the object's dynamic section; 0 if it has none. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, int64_t tag) {
    const ElfW(Dyn) *entry = NULL;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The linker has turned some of the tables' offsets into addresses, and left others. */
static const void *dynamic_table(const struct dl_phdr_info *object, int64_t tag) {
    uintptr_t at = dynamic_value(object, tag);
    return (const void *)(at && at < object->dlpi_addr ? object->dlpi_addr + at : at);
}

static const void *after(const void *record, size_t bytes) {
    return bytes ? (const char *)record + bytes : NULL;
}

static const char *version_wanted(const struct dl_phdr_info *object, size_t symbol) {
    const ElfW(Versym) *numbers = dynamic_table(object, DT_VERSYM);
    const ElfW(Verneed) *file = numbers ? dynamic_table(object, DT_VERNEED) : NULL;
    for (; file; file = after(file, file->vn_next))
        for (const ElfW(Vernaux) *version = after(file, file->vn_aux); version;
             version = after(version, version->vna_next))
            if (version->vna_other == (numbers[symbol] & VERSION_NUMBER_MASK))
                return (const char *)dynamic_table(object, DT_STRTAB) + version->vna_name;
    return "";
}

struct reference_search {
    const char *object, *function;
    struct references found;
};

/* A slot that is still to be bound points into its own object. */
static void note_binding(struct reference_search *search, const void *slot) {
    const void *target;
    memcpy((void *)&target, slot, sizeof target);
    const char *object = object_holding(target), **list = search->found.bound_to;
    int at = 0;
    while (list[at] && list[at] != object)
        at++;
    if (object != search->object && at < MOST_BINDINGS)
        list[at] = object;
}

static void read_relocations(const struct dl_phdr_info *object, int64_t table_tag, int64_t size_tag,
                             struct reference_search *search) {
    const ElfW(Rela) *table = dynamic_table(object, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(object, size_tag) / sizeof *table : 0;
    /* Those without a symbol come first, and a framework's library has very many. */
    size_t first = table_tag == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0;
    for (size_t i = first; i < count; i++) {
        size_t symbol = ELF64_R_SYM(table[i].r_info);
        const char *name = names + symbols[symbol].st_name;
        if (symbols[symbol].st_shndx != SHN_UNDEF ||
            strncmp(name, "cublas", strlen("cublas")) != 0 ||
            is_lt_function(name) != is_lt_function(search->function))
            continue;
        note_binding(search, (const void *)(object->dlpi_addr + table[i].r_offset));
        if (strcmp(name, search->function) == 0) {
            search->found.has_function = true;
            snprintf(search->found.version, sizeof search->found.version, "%s",
                     version_wanted(object, symbol));
        }
    }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct reference_search *search = data;
    if (object->dlpi_name != search->object)
        return 0;
    read_relocations(object, DT_JMPREL, DT_PLTRELSZ, search);
    read_relocations(object, DT_RELA, DT_RELASZ, search);
    return 1;
}

struct references object_references(const char *object, const char *function) {
    struct reference_search search = {object, function};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}
