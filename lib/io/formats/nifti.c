/* NIfTI-1, NIfTI-2 and Analyze 7.5. nifti_clib gives the layouts and the quaternions. Its loader is
 * not used, because it turns NaN into 0 and prints. */
#include <math.h>
#include <nifti2_io.h>

#include "io/format.h"
#include "io/geometry.h"
#include "io/samples.h"
#include "io/stored.h"
#include "nifti_geometry.h"

enum { EXTENSION_FLAG_BYTES = 4 };

/* Either version, in the wider layout and in this machine's byte order. */
typedef struct header {
    nifti_2_header fields; /* first, because seg_get_itk_geometry recalls only these */
    bool is_analyze;
    char analyze_place[11]; /* its orientation code, and SPM's origin */
} header;
static_assert(sizeof(header) < SEG_SOURCE_HEADER_BYTES, "room to keep it");

#define PLACE_FIELDS                                                                               \
    X(qform_code)                                                                                  \
    X(sform_code)                                                                                  \
    X(quatern_b)                                                                                   \
    X(quatern_c)                                                                                   \
    X(quatern_d)                                                                                   \
    X(qoffset_x)                                                                                   \
    X(qoffset_y)                                                                                   \
    X(qoffset_z)                                                                                   \
    X(srow_x[i % 4])                                                                               \
    X(srow_y[i % 4])                                                                               \
    X(srow_z[i % 4])                                                                               \
    X(xyzt_units)                                                                                  \
    X(toffset)                                                                                     \
    X(dim_info)
#define SAMPLE_FIELDS                                                                              \
    X(datatype)                                                                                    \
    X(bitpix)                                                                                      \
    X(dim[i])                                                                                      \
    X(pixdim[i])                                                                                   \
    X(scl_slope)                                                                                   \
    X(scl_inter)

/* 1 or 2, negative if big-endian, or 0. */
static int version_of(const seg_source *source) {
    uint32_t bytes;
    memcpy(&bytes, source->head, sizeof bytes);
    for (int sign = 1; sign >= -1; sign -= 2, bytes = __builtin_bswap32(bytes))
        if (bytes == sizeof(nifti_1_header) || bytes == sizeof(nifti_2_header))
            return sign * (bytes == sizeof(nifti_1_header) ? 1 : 2);
    return 0;
}

/* An MRC file begins with its width, which may be 348. */
static bool matches(const seg_source *source) {
    return version_of(source) != 0 && !SEG_HEAD_IS(source, 208, "MAP ") &&
           (SEG_HEAD_IS(source, 4, "n+2") || SEG_HEAD_IS(source, 4, "ni2") ||
            SEG_HEAD_IS(source, 344, "n+1") || SEG_HEAD_IS(source, 344, "ni1") ||
            seg_format_of_name(source->path) == &seg_nifti_format);
}

static header read_header(const seg_source *source) {
    const int version = version_of(source);
    header read = {};
    if (abs(version) == 2) {
        memcpy(&read.fields, source->head, sizeof read.fields);
        if (version < 0)
            nifti_swap_as_nifti2(&read.fields);
        return read;
    }
    nifti_1_header narrow;
    memcpy(&narrow, source->head, sizeof narrow);
    if (version < 0)
        nifti_swap_as_nifti1(&narrow);
    read.is_analyze = NIFTI_VERSION(narrow) != 1;
#define X(field) read.fields.field = (typeof(read.fields.field))narrow.field;
    for (int i = 0; i < 8; i++) {
        SAMPLE_FIELDS
        if (!read.is_analyze) {
            PLACE_FIELDS
        }
    }
#undef X
    read.fields.vox_offset =
        fabsf(narrow.vox_offset) < 0x1p62F ? (int64_t)narrow.vox_offset : INT64_MIN;
    memcpy(read.fields.magic, narrow.magic, sizeof narrow.magic);
    memcpy(read.analyze_place, source->head + offsetof(nifti_analyze75, orient),
           sizeof read.analyze_place);
    if (version < 0)
        for (size_t i = 1; i < sizeof read.analyze_place; i += 2) {
            read.analyze_place[i] = (char)source->head[offsetof(nifti_analyze75, orient) + i + 1];
            read.analyze_place[i + 1] = (char)source->head[offsetof(nifti_analyze75, orient) + i];
        }
    return read;
}

/* By seg_type. */
static const int CODES[] = {DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                            DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};

static seg_status describe_samples(const nifti_2_header *fields, seg_array *array,
                                   seg_io_error *error) {
    int type = 0;
    while (type <= SEG_FLOAT64 && CODES[type] != fields->datatype)
        type++;
    array->has_alpha = fields->datatype == DT_RGBA32;
    if (fields->datatype == DT_RGB24 || array->has_alpha)
        seg_add_axis(array, 'c', 3 + array->has_alpha);
    else if (type <= SEG_FLOAT64)
        array->type = (seg_type)type;
    else
        return seg_io_fail(
            error, "NIfTI samples of type %d (%s) are not supported: save them as real numbers",
            fields->datatype, nifti_datatype_string(fields->datatype));
    if (fields->dim[0] < 1 || fields->dim[0] > 7)
        return seg_io_fail(error, "the NIfTI header is damaged: it has not 1 to 7 axes");
    for (int i = 1; i <= fields->dim[0]; i++)
        seg_add_axis(array, " xyztc??"[i], fields->dim[i]);
    return SEG_OK;
}

static seg_status read_pair(const seg_source *source, int64_t offset, seg_array *array,
                            seg_io_error *error) {
    char *path = seg_other_of_pair(source->path, ".hdr", ".img");
    if (!path)
        return seg_io_fail(error, "it is the header of a NIfTI pair, so its name must end in .hdr");
    const seg_storage storage = {.encoding = seg_ends_with(path, ".gz") ? SEG_DEFLATE : SEG_RAW,
                                 .is_big_endian = version_of(source) < 0,
                                 .skip = offset};
    const seg_status status = seg_read_detached(source, seg_base_name(path), storage, array, error);
    free(path);
    return status;
}

static seg_status read_nifti(const seg_source *source, seg_array *array, seg_io_error *error) {
    const int64_t header_bytes =
        abs(version_of(source)) == 1 ? sizeof(nifti_1_header) : sizeof(nifti_2_header);
    if (source->head_bytes < header_bytes)
        return seg_io_fail(error, "the NIfTI header is truncated");
    const header read = read_header(source);
    const nifti_2_header *fields = &read.fields;
    seg_status status = describe_samples(fields, array, error);
    if (status != SEG_OK)
        return status;
    array->geometry = seg_decode_nifti_geometry(fields);
    seg_keep_header(&array->geometry, SEG_NIFTI_KEPT, &read, sizeof read);
    if (read.is_analyze || fields->magic[1] == 'i') {
        status = read_pair(source, fields->vox_offset, array, error);
    } else {
        /* The standard takes a smaller offset for the least one. */
        const int64_t least = header_bytes + EXTENSION_FLAG_BYTES;
        const int64_t offset =
            fields->vox_offset >= 0 && fields->vox_offset < least ? least : fields->vox_offset;
        status = seg_read_stored(source, seg_after_header(source, offset, version_of(source) < 0),
                                 array, error);
    }
    if (status != SEG_OK || array->axes[0].label == 'c') /* the standard never scales RGB */
        return status;
    return seg_scale_samples(array, fields->scl_slope, fields->scl_inter,
                             source->request->options.threads, error);
}

static header mask_header(const seg_output *output) {
    header mask;
    if (!seg_recall_header(&output->geometry, SEG_NIFTI_KEPT, &mask, sizeof mask))
        mask = (header){.fields = seg_encode_nifti_geometry(&output->geometry)};
    mask.fields.datatype = (int16_t)CODES[output->type];
    mask.fields.bitpix = (int16_t)(8 * output->sample_bytes);
    mask.fields.scl_slope = 1;
    mask.fields.scl_inter = 0;
    mask.fields.dim[0] = output->size[3] > 1 ? 4 : seg_spatial_rank(&output->geometry);
    for (int i = 1; i < 8; i++)
        mask.fields.dim[i] = i <= 4 ? output->size[i - 1] : 1;
    return mask;
}

typedef struct encoded {
    unsigned char bytes[sizeof(nifti_2_header) + EXTENSION_FLAG_BYTES];
    size_t count;
} encoded;

static encoded as_nifti_1(const header *mask, bool is_pair) {
    encoded out = {.count = sizeof(nifti_1_header) + (is_pair ? 0 : EXTENSION_FLAG_BYTES)};
    nifti_1_header narrow = {
        .sizeof_hdr = sizeof narrow, .regular = 'r', .vox_offset = is_pair ? 0 : (float)out.count};
#define X(field) narrow.field = (typeof(narrow.field))mask->fields.field;
    for (int i = 0; i < 8; i++) {
        SAMPLE_FIELDS
        PLACE_FIELDS
    }
#undef X
    const bool is_analyze = is_pair && mask->is_analyze;
    if (!is_analyze)
        memcpy(narrow.magic, is_pair ? "ni1" : "n+1", sizeof narrow.magic);
    memcpy(out.bytes, &narrow, sizeof narrow);
    if (is_analyze)
        memcpy(out.bytes + offsetof(nifti_analyze75, orient), mask->analyze_place,
               sizeof mask->analyze_place);
    return out;
}

static encoded as_nifti_2(const header *mask, bool is_pair) {
    encoded out = {.count = sizeof out.bytes};
    nifti_2_header wide = {.sizeof_hdr = sizeof wide,
                           .vox_offset = is_pair ? 0 : (int64_t)out.count};
#define X(field) wide.field = mask->fields.field;
    for (int i = 0; i < 8; i++) {
        SAMPLE_FIELDS
        PLACE_FIELDS
    }
#undef X
    memcpy(wide.magic, is_pair ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n", sizeof wide.magic);
    memcpy(out.bytes, &wide, sizeof wide);
    return out;
}

/* Version 2 only where a side needs it, because ITK and so 3D Slicer cannot open that. */
static seg_status write_nifti(const seg_output *output, seg_io_error *error) {
    const header mask = mask_header(output);
    bool is_wide = false;
    for (int axis = 0; axis < 4; axis++)
        is_wide |= output->size[axis] > INT16_MAX;
    const bool is_pair = output->sample_name != nullptr;
    const encoded out = (is_wide ? as_nifti_2 : as_nifti_1)(&mask, is_pair);
    const seg_wrapper wrapper = seg_ends_with(output->extension, ".gz") ? SEG_GZIP : SEG_PLAIN;
    if (!is_pair)
        return seg_write_samples(output, out.bytes, out.count, wrapper, error);
    const seg_status status = seg_write_header(output, out.bytes, out.count, wrapper, error);
    return status == SEG_OK ? seg_write_samples(output, nullptr, 0, wrapper, error) : status;
}

const seg_format seg_nifti_format = {.name = "NIfTI",
                                     .extensions = {{.text = ".nii.gz"},
                                                    {.text = ".nii"},
                                                    {".hdr", ".img"},
                                                    {".img", ".hdr"},
                                                    {".hdr.gz", ".img.gz"},
                                                    {".img.gz", ".hdr.gz"}},
                                     .may_be_gzipped = true,
                                     .has_companions = true,
                                     .matches = matches,
                                     .read = read_nifti,
                                     .write = write_nifti};
