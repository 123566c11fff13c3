#include "formats/npy.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/integer.h"

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 16, MAX_NPY_RANK = 64, HEADER_ALIGNMENT = 64 };

/* What a header says. */
struct array {
    char kind;        /* b, i, u, f or c */
    int scalar_bytes; /* of one part of a complex number */
    bool big_endian, fortran_order;
    int rank;
    int64_t size[MAX_NPY_RANK];
};

static int logical_rank(const struct tensor *tensor) {
    return tensor->layout.rank - tensor->is_complex;
}

static void add_tuple(struct strbuf *out, const int64_t *size, int rank) {
    strbuf_add_char(out, '(');
    for (int axis = 0; axis < rank; axis++)
        strbuf_printf(out, "%s%" PRId64, axis ? ", " : "", size[axis]);
    strbuf_add(out, rank == 1 ? ",)" : ")");
}

static int saved_dtype(const struct tensor *tensor) {
    int dtype = tensor->dtype;
    bool lacking =
        tensor->is_complex ? dtype != DTYPE_F64 : dtype == DTYPE_BF16 || dtype_is_fp8(dtype);
    return lacking ? DTYPE_F32 : dtype;
}

static void write_header(FILE *file, const struct tensor *tensor) {
    int dtype = saved_dtype(tensor), bytes = dtype_bytes(dtype) * (tensor->is_complex ? 2 : 1);
    int kind = tensor->is_complex        ? 'c'
               : dtype == DTYPE_U8       ? 'u'
               : dtype_is_integer(dtype) ? 'i'
                                         : 'f';
    SCOPED(strbuf) header = {0};
    strbuf_printf(&header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': ",
                  bytes == 1 ? '|' : NATIVE_ORDER, kind, bytes);
    add_tuple(&header, tensor->layout.size, logical_rank(tensor));
    strbuf_add(&header, ", }");
    while ((MAGIC_BYTES + 4 + header.length + 1) % HEADER_ALIGNMENT)
        strbuf_add_char(&header, ' ');
    strbuf_add_char(&header, '\n');
    fprintf(file, MAGIC "%c%c%c%c%s", 1, 0, (int)(header.length % 256), (int)(header.length / 256),
            header.data);
}

static void write_data(FILE *file, const struct tensor *tensor, const char *storage) {
    double block[4096];
    int dtype = saved_dtype(tensor);
    size_t bytes = (size_t)dtype_bytes(dtype);
    int64_t total = layout_elements(&tensor->layout), most = COUNT_OF(block);
    for (int64_t done = 0; done < total && !ferror(file); done += most) {
        size_t count = (size_t)LESSER(total - done, most);
        for (size_t i = 0; i < count; i++) {
            int64_t at = layout_offset(&tensor->layout, done + (int64_t)i);
            float widened =
                dtype == tensor->dtype ? 0 : (float)element_load(tensor->dtype, storage, at);
            memcpy((char *)block + i * bytes,
                   dtype == tensor->dtype ? storage + (size_t)at * bytes : (char *)&widened, bytes);
        }
        fwrite(block, bytes, count, file);
    }
}

struct stored_tensor {
    const struct tensor *tensor;
    const void *storage;
};

static bool write_array(int fd, const char *path, const void *content, struct error *error) {
    const struct stored_tensor *stored = content;
    FILE *file = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 3), "w");
    if (!file)
        return error_from_errno(error, path);
    write_header(file, stored->tensor);
    write_data(file, stored->tensor, stored->storage);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || error_from_errno(error, path);
}

bool npy_save(const char *path, const struct tensor *tensor, const void *storage,
              struct error *error) {
    return file_replace_with(path, write_array, &(struct stored_tensor){tensor, storage}, error);
}

/* Where the value of a key of the header's dictionary starts; "" if there is none. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool parse_type(const char *text, struct array *array, struct error *error) {
    static const char known[] = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16";
    char type[16];
    TEXT_FORMAT(type, "%.*s", (int)strcspn(text, "'\""), text);
    bool ordered = type[0] && strchr("<>|=", type[0]);
    const char *code = type + ordered;
    if (!text_list_has(known, code) || !islower((unsigned char)*code))
        return error_set(error,
                         "type \"%s\" is not a plain number of up to 64 bits; convert the "
                         "array with astype",
                         text_is_printable(type) ? type : "?");
    array->kind = *code;
    array->scalar_bytes = (int)strtol(code + 1, NULL, 10) / (*code == 'c' ? 2 : 1);
    array->big_endian = type[0] == '>' || (type[0] != '<' && NATIVE_ORDER == '>');
    return true;
}

static bool parse_shape(const char *at, struct array *array) {
    if (*at++ != '(')
        return false;
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        char *end;
        if (!isdigit((unsigned char)*at) || array->rank == MAX_NPY_RANK)
            return false;
        array->size[array->rank++] = strtoll(at, &end, 10);
        at = end;
    }
    return true;
}

static bool parse_header(const char *header, struct array *array, struct error *error) {
    const char *order = value_of(header, "fortran_order"), *type = value_of(header, "descr");
    array->fortran_order = text_starts_with(order, "True");
    if (!*type || !(array->fortran_order || text_starts_with(order, "False")) ||
        !parse_shape(value_of(header, "shape"), array))
        return error_set(error, "the .npy header is damaged");
    return parse_type(type, array, error);
}

static bool fail_to_read(FILE *file, struct error *error) {
    return error_set(error, "%s", ferror(file) ? strerror(errno) : "the file is cut short");
}

static bool read_header(FILE *file, struct array *array, struct error *error) {
    unsigned char start[MAGIC_BYTES + 2] = {0}, digits[4] = {0};
    if (fread(start, sizeof start, 1, file) != 1 && ferror(file))
        return fail_to_read(file, error);
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "not a NumPy .npy file; write one array with numpy.save");
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return error_set(error, ".npy format version %d; versions 1 to 3 are read", version);
    if (fread(digits, version == 1 ? 2 : 4, 1, file) != 1)
        return fail_to_read(file, error);
    size_t length = digits[0] | (size_t)digits[1] << 8;
    if (digits[2] || digits[3])
        return error_set(error, "the header is longer than the limit of %d bytes",
                         MAX_HEADER_BYTES);
    SCOPED_PTR char *header = xcalloc(length + 1, 1);
    return fread(header, 1, length, file) == length ? parse_header(header, array, error)
                                                    : fail_to_read(file, error);
}

static bool same_shape(const struct array *array, const struct tensor *tensor) {
    int i = 0, rank = logical_rank(tensor);
    for (int axis = 0; axis < rank; axis++) {
        if (tensor->layout.size[axis] == 1)
            continue;
        while (i < array->rank && array->size[i] == 1)
            i++;
        if (i == array->rank || array->size[i++] != tensor->layout.size[axis])
            return false;
    }
    while (i < array->rank && array->size[i] == 1)
        i++;
    return i == array->rank;
}

static bool check_fit(const struct array *array, const struct tensor *tensor, struct error *error) {
    if (array->kind == 'c' && !tensor->is_complex)
        return error_set(error, "holds complex numbers, but %s is real", tensor->name);
    if (same_shape(array, tensor))
        return true;
    SCOPED(strbuf) text = {0};
    add_tuple(&text, array->size, array->rank);
    strbuf_printf(&text, ", but the problem's %s has shape ", tensor->name);
    add_tuple(&text, tensor->layout.size, logical_rank(tensor));
    return error_set(error, "has shape %s", text.data);
}

static double decode(const struct array *array, const unsigned char *bytes) {
    int count = array->scalar_bytes;
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits = bits << 8 | bytes[array->big_endian ? i : count - 1 - i];
    if (array->kind == 'b' || array->kind == 'u')
        return (double)bits;
    if (array->kind == 'i') {
        uint64_t sign = UINT64_C(1) << (8 * count - 1) % 64;
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    if (count == 2)
        return small_float_decode(DTYPE_F16, (unsigned)bits);
    uint32_t narrow = (uint32_t)bits;
    return count == 8 ? element_load(DTYPE_F64, &bits, 0) : element_load(DTYPE_F32, &narrow, 0);
}

/* The tensor's axes in the order in which the file runs through them. */
static struct layout file_layout(const struct array *array, const struct tensor *tensor) {
    struct layout layout = tensor->layout;
    int last = logical_rank(tensor) - 1;
    for (int axis = 0; array->fortran_order && axis <= last; axis++) {
        layout.size[axis] = tensor->layout.size[last - axis];
        layout.stride[axis] = tensor->layout.stride[last - axis];
        layout.block_axis = last - tensor->layout.block_axis;
    }
    return layout;
}

/* Stores the file's numbers or, with `compare`, checks that they are what is stored. */
static bool read_data(FILE *file, const struct array *array, const struct tensor *tensor,
                      void *storage, bool compare, struct error *error) {
    struct layout layout = file_layout(array, tensor);
    bool lacks_imaginary = tensor->is_complex && array->kind != 'c';
    for (int64_t i = 0, total = layout_elements(&layout); i < total; i++) {
        unsigned char bytes[8] = {0};
        if (!(lacks_imaginary && i % 2) && fread(bytes, (size_t)array->scalar_bytes, 1, file) != 1)
            return fail_to_read(file, error);
        double value = decode(array, bytes);
        int64_t at = layout_offset(&layout, i);
        if (!compare)
            element_store(tensor->dtype, storage, at, value);
        else if (!isnan(value) &&
                 element_round(tensor->dtype, value) != element_load(tensor->dtype, storage, at))
            return error_set(error,
                             "the strides of %s make elements share memory, but the file "
                             "gives them different values",
                             tensor->name);
    }
    return true;
}

/* As the matrices of a batch do when their stride is 0. */
static bool may_share_memory(const struct layout *layout) {
    struct layout sorted = layout_in_storage_order(layout);
    int64_t span = 1;
    for (int axis = sorted.rank - 1; axis >= 0 && !sorted.block; axis--) {
        if (sorted.stride[axis] < span)
            return true;
        span += (sorted.size[axis] - 1) * sorted.stride[axis];
    }
    return false;
}

bool npy_load(const char *path, const struct tensor *tensor, void *storage, struct error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno(error, path);
    struct array array = {0};
    bool ok = read_header(file, &array, error) && check_fit(&array, tensor, error);
    off_t data_start = ftello(file);
    ok = ok && read_data(file, &array, tensor, storage, false, error);
    if (ok && may_share_memory(&tensor->layout))
        ok = fseeko(file, data_start, SEEK_SET) == 0
                 ? read_data(file, &array, tensor, storage, true, error)
                 : error_set(error, "%s", strerror(errno));
    fclose(file);
    return ok || error_prefix(error, "%s", path);
}
