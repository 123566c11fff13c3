#include "kernel/ready_binary.h"

#include <elf.h>

#include "kernel/scanner.h"

/* NVIDIA's own parts of ELF. */
enum {
    CUBIN_MACHINE = 190,
    CUBIN_ARCH_IN_SECOND_BYTE = 8, /* of the flags, from this version of the ABI on */
    CUBIN_ENTRY = 0x10,            /* in a symbol's st_other */
    CUBIN_SIZED_ATTRIBUTE = 4,
    CUBIN_REQNTID = 0x10,
};
#define CUBIN_ATTRIBUTES ".nv.info."

struct cubin {
    const struct strbuf *bytes;
    Elf64_Ehdr header;
};

static bool copy_from(const struct strbuf *bytes, uint64_t at, void *to, size_t size) {
    if (at > bytes->length || size > bytes->length - at)
        return false;
    memcpy(to, bytes->data + at, size);
    return true;
}

/* Fails unless the section lies within the file. */
static bool section_at(const struct cubin *cubin, size_t number, Elf64_Shdr *section) {
    size_t length = cubin->bytes->length;
    return copy_from(cubin->bytes, cubin->header.e_shoff + number * sizeof *section, section,
                     sizeof *section) &&
           section->sh_offset <= length && section->sh_size <= length - section->sh_offset;
}

static const char *name_at(const struct cubin *cubin, size_t table, size_t at) {
    Elf64_Shdr names;
    return section_at(cubin, table, &names) && at < names.sh_size
               ? cubin->bytes->data + names.sh_offset + at
               : "";
}

/* A kernel's attributes are records of a format, a code, and a value or the size of one. */
static void find_required_block(const struct cubin *cubin, struct ready_kernel *kernel) {
    SCOPED_PTR char *wanted = xasprintf(CUBIN_ATTRIBUTES "%s", kernel->name);
    Elf64_Shdr section;
    for (size_t i = 0; i < cubin->header.e_shnum; i++) {
        if (!section_at(cubin, i, &section) ||
            strcmp(name_at(cubin, cubin->header.e_shstrndx, section.sh_name), wanted) != 0)
            continue;
        struct {
            uint8_t format, code;
            uint16_t size;
        } record;
        for (uint64_t at = section.sh_offset;
             at < section.sh_offset + section.sh_size &&
             copy_from(cubin->bytes, at, &record, sizeof record);) {
            size_t size = record.format == CUBIN_SIZED_ATTRIBUTE ? record.size : 0;
            at += sizeof record;
            if (record.code == CUBIN_REQNTID && size == sizeof kernel->block)
                copy_from(cubin->bytes, at, kernel->block, size);
            at += size;
        }
    }
}

static void add_entries(const struct cubin *cubin, const Elf64_Shdr *symbols,
                        struct ready_binary *binary) {
    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= symbols->sh_size; at += sizeof symbol) {
        memcpy(&symbol, cubin->bytes->data + symbols->sh_offset + at, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & CUBIN_ENTRY))
            continue;
        struct ready_kernel kernel = {xstrdup(name_at(cubin, symbols->sh_link, symbol.st_name))};
        find_required_block(cubin, &kernel);
        VEC_PUSH(&binary->kernels, kernel);
    }
}

static bool parse_cubin(const struct strbuf *bytes, struct ready_binary *binary,
                        struct error *error) {
    struct cubin cubin = {bytes};
    const Elf64_Ehdr *header = &cubin.header;
    if (!copy_from(bytes, 0, &cubin.header, sizeof *header) || header->e_machine != CUBIN_MACHINE)
        return error_set(error, "is no cubin; nvcc -cubin makes one");
    /* The driver is not told a cubin's length, and would read past its end. */
    if (header->e_shoff > bytes->length || header->e_phoff > bytes->length ||
        header->e_shnum * sizeof(Elf64_Shdr) > bytes->length - header->e_shoff ||
        header->e_phnum * sizeof(Elf64_Phdr) > bytes->length - header->e_phoff)
        return error_set(error, "the cubin is cut short");
    bool is_recent = header->e_ident[EI_ABIVERSION] >= CUBIN_ARCH_IN_SECOND_BYTE;
    binary->arch = (uint8_t)(header->e_flags >> (is_recent ? 8 : 0));
    Elf64_Shdr section;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (section_at(&cubin, i, &section) && section.sh_type == SHT_SYMTAB)
            add_entries(&cubin, &section, binary);
    return binary->arch || error_set(error, "the cubin names no architecture");
}

static void read_required_block(struct scanner *scanner, unsigned *block) {
    int64_t side = 0;
    block[1] = block[2] = 1;
    for (int i = 0; i < 3 && (!i || scanner_take(scanner, ",")); i++)
        block[i] = scanner_integer(scanner, &side) ? (unsigned)side : 0;
}

static void parse_ptx_line(const char *line, struct ready_binary *binary) {
    struct error ignored;
    struct scanner scanner = {line, &ignored};
    if (scanner_take(&scanner, ".target") && scanner_take(&scanner, "sm_")) {
        char *end;
        long arch = strtol(scanner.at, &end, 10);
        binary->arch = arch > 0 && arch <= UINT16_MAX ? (int)arch : 0;
        binary->is_specific = *end == 'a';
    }
    if (!scanner_take(&scanner, ".visible"))
        scanner_take(&scanner, ".weak");
    if (scanner_take(&scanner, ".entry") && scanner_peek(&scanner))
        VEC_PUSH(&binary->kernels,
                 (struct ready_kernel){xstrndup(scanner.at, strcspn(scanner.at, "( \t\r\n"))});
    scanner_take(&scanner, ")");
    if (binary->kernels.count && scanner_take(&scanner, ".reqntid"))
        read_required_block(&scanner, binary->kernels.items[binary->kernels.count - 1].block);
}

bool ready_binary_parse(const struct strbuf *bytes, struct ready_binary *binary,
                        struct error *error) {
    static const char dynamic[] = ".extern .shared"; /* Triton's cubins hold their PTX as well */
    const char *text = strbuf_text(bytes);
    *binary = (struct ready_binary){.is_ptx = !text_starts_with(text, ELFMAG)};
    if (!binary->is_ptx && !parse_cubin(bytes, binary, error))
        return false;
    for (const char *line = text; binary->is_ptx && *line; line = text_next_line(line))
        parse_ptx_line(line, binary);
    binary->needs_shared =
        binary->kernels.count == 1 && memmem(text, bytes->length, dynamic, strlen(dynamic));
    return binary->arch || error_set(error, "is neither a cubin nor PTX with a .target");
}

void ready_binary_free(struct ready_binary *binary) {
    for (size_t i = 0; i < binary->kernels.count; i++)
        free(binary->kernels.items[i].name);
    VEC_FREE(&binary->kernels);
}

bool ready_binary_suits(const struct ready_binary *binary, int arch, struct error *error) {
    bool suits = binary->is_specific ? arch == binary->arch
                 : binary->is_ptx    ? arch >= binary->arch
                                     : arch >= binary->arch && arch / 10 == binary->arch / 10;
    return suits || error_set(error, "it was compiled for sm_%d%s, and the GPU is sm_%d",
                              binary->arch, binary->is_specific ? "a" : "", arch);
}

/* A mangled name holds each word of the name after its length. */
static bool is_mangled_from(const char *symbol, const char *name) {
    SCOPED(strbuf) words = {0};
    for (const char *at = name; *at; at += strspn(at, ":")) {
        size_t length = strcspn(at, ":");
        strbuf_printf(&words, "%zu%.*s", length, (int)length, at);
        at += length;
    }
    size_t start = text_starts_with(symbol, "_ZN") || text_starts_with(symbol, "_ZL") ? 3 : 2;
    return text_starts_with(symbol, "_Z") && text_starts_with(symbol + start, strbuf_text(&words));
}

const struct ready_kernel *ready_binary_find(const struct ready_binary *binary, const char *name,
                                             struct error *error) {
    SCOPED(strbuf) names = {0};
    const struct ready_kernel *mangled = NULL;
    int matches = 0;
    for (size_t i = 0; i < binary->kernels.count; i++) {
        const struct ready_kernel *kernel = &binary->kernels.items[i];
        if (!strcmp(kernel->name, name))
            return kernel;
        if (is_mangled_from(kernel->name, name) && !matches++)
            mangled = kernel;
        strbuf_add(&names, i ? ", " : "");
        text_add_printable(&names, kernel->name);
    }
    if (matches == 1)
        return mangled;
    error_set(error, "has %s called %s; it has %s", matches ? "several kernels" : "no kernel", name,
              names.length ? names.data : "none");
    return NULL;
}
