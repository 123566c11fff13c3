#include "formats/npy.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/integer.h"
#include "formats/conversion.h"

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 16, MAX_NPY_RANK = 64, HEADER_ALIGNMENT = 64 };
enum { BLOCK_SCALARS = 1 << 22, BAND_ROWS = 32 };

/* What a header says. */
struct array {
    struct number_format number; /* of one part of a complex number */
    bool is_complex, fortran_order;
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
    array->is_complex = *code == 'c';
    array->number = (struct number_format){
        .bytes = (int)strtol(code + 1, NULL, 10) / (array->is_complex ? 2 : 1),
        .is_integer = strchr("biu", *code),
        .is_signed = *code == 'i',
        .is_swapped = strchr("<>", type[0]) && type[0] != NATIVE_ORDER};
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
    if (array->is_complex && !tensor->is_complex)
        return error_set(error, "holds complex numbers, but %s is real", tensor->name);
    if (same_shape(array, tensor))
        return true;
    SCOPED(strbuf) text = {0};
    add_tuple(&text, array->size, array->rank);
    strbuf_printf(&text, ", but the problem's %s has shape ", tensor->name);
    add_tuple(&text, tensor->layout.size, logical_rank(tensor));
    return error_set(error, "has shape %s", text.data);
}

/* The tensor's axes in the order in which the file runs through them, with neighbours merged where
 * they adjoin in memory. There is at least one. */
static struct layout file_layout(const struct array *array, const struct tensor *tensor) {
    const struct layout *whole = &tensor->layout;
    struct layout layout = {.block = whole->block};
    int last = logical_rank(tensor) - 1;
    for (int i = 0; i < whole->rank; i++) {
        int axis = array->fortran_order && i <= last ? last - i : i;
        int64_t size = whole->size[axis], stride = whole->stride[axis];
        if (axis == whole->block_axis)
            layout.block_axis = layout.rank;
        if (!whole->block && size == 1)
            continue;
        if (!whole->block && layout.rank && layout.stride[layout.rank - 1] == size * stride)
            size *= layout.size[--layout.rank];
        layout_append(&layout, size, stride);
    }
    if (!layout.rank)
        layout_append(&layout, 1, 1);
    return layout;
}

/* A file on its way into a tensor's storage, a block at a time. */
struct array_reader {
    FILE *file;
    const struct array *array;
    const struct tensor *tensor;
    struct layout layout;
    char *storage;
    bool compares; /* with what is stored, in place of storing */
    struct conversion conversion;
};

/* Reads that many scalars as the tensor's type. A real array gets imaginary parts of zero. */
static bool read_block(struct array_reader *reader, char *block, int64_t count,
                       struct error *error) {
    const struct array *array = reader->array;
    int64_t step = reader->tensor->is_complex && !array->is_complex ? 2 : 1;
    size_t bytes = (size_t)dtype_bytes(reader->tensor->dtype);
    if (step > 1)
        memset(block, 0, (size_t)count * bytes);
    for (int64_t done = 0; done < count; done += step * CONVERSION_BATCH) {
        uint64_t numbers[CONVERSION_BATCH];
        size_t wanted = (size_t)LESSER((count - done) / step, CONVERSION_BATCH);
        if (fread(numbers, (size_t)array->number.bytes, wanted, reader->file) != wanted)
            return fail_to_read(reader->file, error);
        convert_numbers(&reader->conversion, numbers, wanted, block + (size_t)done * bytes, step);
    }
    return true;
}

/* Stores the bytes, or says whether they are stored already. Constant sizes make plain moves. */
static inline bool put(char *to, const char *from, size_t bytes, bool compares) {
    if (compares)
        return memcmp(to, from, bytes) == 0;
    if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
    return true;
}

/* Puts `rows` runs of `length` scalars along the file's last axis in their places, from scalar
 * number `first` on. It goes down several rows at once, so that a transposition fills whole cache
 * lines. */
static bool place_band(const struct array_reader *reader, const char *band, int64_t first, int rows,
                       int64_t length) {
    const struct layout *layout = &reader->layout;
    int last = layout->rank - 1;
    int64_t bytes = dtype_bytes(reader->tensor->dtype), column = first % layout->size[last];
    int64_t run = !layout->block && layout->stride[last] == 1 ? length : 1;
    char *starts[BAND_ROWS];
    for (int row = 0; row < rows; row++)
        starts[row] =
            reader->storage + layout_offset(layout, first - column + row * length) * bytes;
    for (int64_t i = 0; i < length; i += run) {
        int64_t offset = layout_step(layout, last, column + i) * bytes;
        for (int row = 0; row < rows; row++)
            if (!put(starts[row] + offset, band + (row * length + i) * bytes, (size_t)(run * bytes),
                     reader->compares))
                return false;
    }
    return true;
}

static bool read_data(struct array_reader *reader, struct error *error) {
    int64_t total = layout_elements(&reader->layout), bytes = dtype_bytes(reader->tensor->dtype);
    int64_t width = reader->layout.size[reader->layout.rank - 1];
    SCOPED_PTR char *block = xcalloc((size_t)LESSER(total, BLOCK_SCALARS), (size_t)bytes);
    for (int64_t done = 0; done < total;) {
        /* A block is some whole rows, or a part of one. It never parts a complex number. */
        int64_t length = LESSER(width - done % width, BLOCK_SCALARS);
        int64_t rows = length < width ? 1 : LESSER(total - done, BLOCK_SCALARS) / width;
        if (!read_block(reader, block, rows * length, error))
            return false;
        for (int64_t row = 0; row < rows; row += BAND_ROWS)
            if (!place_band(reader, block + row * length * bytes, done + row * length,
                            (int)LESSER(rows - row, BAND_ROWS), length))
                return error_set(error,
                                 "the strides of %s make elements share memory, but the file "
                                 "gives them different values",
                                 reader->tensor->name);
        done += rows * length;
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

bool npy_load(const char *path, const struct tensor *tensor, void *storage, struct strbuf *changes,
              struct error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno(error, path);
    struct array array = {0};
    bool ok = read_header(file, &array, error) && check_fit(&array, tensor, error);
    off_t data_start = ftello(file);
    struct array_reader reader = {file,    &array,
                                  tensor,  file_layout(&array, tensor),
                                  storage, .conversion = {array.number, tensor->dtype}};
    ok = ok && read_data(&reader, error);
    if (ok)
        conversion_describe(&reader.conversion, changes);
    reader.compares = true;
    if (ok && may_share_memory(&tensor->layout))
        ok = fseeko(file, data_start, SEEK_SET) == 0 ? read_data(&reader, error)
                                                     : error_set(error, "%s", strerror(errno));
    fclose(file);
    return ok || error_prefix(error, "%s", path);
}
