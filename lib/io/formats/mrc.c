/* MRC2014 and CCP4 maps. Axes stay as stored, and their order in the cell is the orientation. */
#include <math.h>
#include <string.h>

#include "io/format.h"
#include "io/geometry.h"
#include "io/samples.h"
#include "io/stored.h"

typedef struct header {
    int32_t size[3];
    int32_t mode;
    int32_t start[3];     /* by stored axis */
    int32_t intervals[3]; /* by cell axis, like the next two */
    float cell[3];
    float angles[3];
    int32_t cell_axis[3]; /* of each stored axis, from 1 */
    float least, most, mean;
    int32_t space_group;
    int32_t extended_bytes;
    int32_t spare[2];
    char extended_type[4];
    int32_t version;
    int32_t more_spare[10];
    int32_t imod_stamp;
    int32_t imod_flags;
    int32_t yet_more_spare[3];
    float imod_tilt_angles[6];
    float origin[3];
    char magic[4];
    unsigned char machine[4];
    float deviation;
    int32_t label_count;
} header;

enum { KEPT = 'M', HEADER_BYTES = 1024 };
enum { INT8 = 0, INT16 = 1, FLOAT32 = 2, UINT16 = 6, FLOAT16 = 12, RGB = 16, NIBBLES = 101 };
enum { IMAGES = 0, VOLUME = 1, STACK_OF_VOLUMES = 401 };
enum { IMOD = 1146047817, IMOD_SIGNED_BYTES = 1, IMOD_PACKED_NIBBLES = 16, IMOD_INVERTED_Y = -2 };

static header header_in(const seg_source *source, bool is_big_endian) {
    union {
        header fields;
        uint32_t words[sizeof(header) / sizeof(uint32_t)];
    } read;
    memcpy(&read, source->head, sizeof read);
    if (is_big_endian)
        seg_swap_bytes(read.words, sizeof *read.words, sizeof read.words / sizeof *read.words);
    memcpy(read.fields.extended_type, source->head + offsetof(header, extended_type),
           sizeof read.fields.extended_type);
    return read.fields;
}

static bool has_axis_order(const header *fields) {
    const int32_t *order = fields->cell_axis;
    for (int axis = 0; axis < 3; axis++)
        if (order[axis] < 1 || order[axis] > 3)
            return false;
    return order[0] != order[1] && order[0] != order[2] && order[1] != order[2];
}

/* Writers are careless with the stamp that should say so. */
static bool is_big_endian(const seg_source *source) {
    const header as_little = header_in(source, false);
    const header as_big = header_in(source, true);
    return has_axis_order(&as_big) ||
           (!has_axis_order(&as_little) && source->head[offsetof(header, machine)] == 0x11);
}

/* Files from before 2000 have no signature. DeltaVision's look alike, but mix in channels. */
static bool matches(const seg_source *source) {
    const header fields = header_in(source, is_big_endian(source));
    return SEG_HEAD_IS(source, offsetof(header, magic), "MAP ") ||
           (has_axis_order(&fields) && fields.mode >= 0 && fields.mode <= NIBBLES &&
            !SEG_HEAD_IS(source, 96, "\xA0\xC0") && !SEG_HEAD_IS(source, 96, "\xC0\xA0") &&
            seg_format_of_name(source->path) == &seg_mrc_format);
}

/* RELION and cryoSPARC mark an image stack by this extension alone, and may set mz to nz. */
static bool has_stack_extension(const char *path) {
    return seg_ends_with(path, ".mrcs") || seg_ends_with(path, ".mrcs.gz");
}

/* With `is_named_stack` each section is a frame, unless the header declares a stack of volumes. */
static seg_status describe_samples(const header *fields, bool is_named_stack, seg_array *array,
                                   seg_io_error *error) {
    if (fields->mode == INT8 && fields->imod_stamp == IMOD &&
        fields->imod_flags & IMOD_PACKED_NIBBLES)
        return seg_io_fail(error, "MRC bytes that hold two 4-bit samples are not supported: "
                                  "convert them with IMOD (newstack -mode 2)");
    const bool has_unsigned_bytes =
        fields->imod_stamp == IMOD && !(fields->imod_flags & IMOD_SIGNED_BYTES);
    switch (fields->mode) {
    case INT8:
        array->type = has_unsigned_bytes ? SEG_UINT8 : SEG_INT8;
        break;
    case INT16:
        array->type = SEG_INT16;
        break;
    case FLOAT32:
        array->type = SEG_FLOAT32;
        break;
    case UINT16:
    case FLOAT16:
        array->type = SEG_UINT16;
        break;
    case RGB:
        array->type = SEG_UINT8;
        break;
    default:
        return seg_io_fail(error,
                           "MRC mode %d is not supported: convert it with IMOD (newstack -mode 2)",
                           fields->mode);
    }
    /* Before 2014 bytes were often unsigned, and only the header's range says so. */
    if (array->type == SEG_INT8 && fields->least >= 0 && fields->most > INT8_MAX)
        array->type = SEG_UINT8;
    seg_add_picture_axes(array, fields->mode == RGB ? 3 : 1, fields->size[0], fields->size[1]);
    const bool has_volumes = fields->space_group >= STACK_OF_VOLUMES;
    const bool has_images =
        !has_volumes &&
        (is_named_stack || (fields->space_group == IMAGES && fields->intervals[2] == 1));
    const bool has_frames = has_volumes || has_images;
    const int32_t depth = has_images ? 1 : has_volumes ? fields->intervals[2] : fields->size[2];
    if (has_frames && (depth < 1 || fields->size[2] % depth != 0))
        return seg_io_fail(error, "its %d sections do not divide into volumes of %d",
                           fields->size[2], depth);
    if (!has_images && (depth != 1 || fields->space_group != IMAGES))
        seg_add_axis(array, 'z', depth);
    if (has_frames)
        seg_add_axis(array, 't', fields->size[2] / depth);
    return SEG_OK;
}

static double cosine_of(float degrees) {
    return degrees == 90 || !(degrees > 0 && degrees < 180) ? 0 : cos(degrees * M_PI / 180);
}

/* The cell's first edge lies along x, and its second in the plane of x and y. */
static void cell_edges(const header *fields, double edges[3][3]) {
    const double cosines[3] = {cosine_of(fields->angles[0]), cosine_of(fields->angles[1]),
                               cosine_of(fields->angles[2])};
    const double sine = sqrt(1 - cosines[2] * cosines[2]);
    const double lean = (cosines[0] - cosines[1] * cosines[2]) / sine;
    const double found[3][3] = {
        {1, 0, 0},
        {cosines[2], sine, 0},
        {cosines[1], lean, sqrt(1 - cosines[1] * cosines[1] - lean * lean)}};
    memcpy(edges, found, sizeof found);
}

static seg_geometry geometry_of(const header *fields) {
    seg_geometry geometry = {.unit = SEG_UNIT_ANGSTROM};
    double edges[3][3];
    cell_edges(fields, edges);
    const bool has_origin =
        fields->origin[0] != 0 || fields->origin[1] != 0 || fields->origin[2] != 0;
    for (int axis = 0; axis < 3; axis++) {
        const int edge = has_axis_order(fields) ? fields->cell_axis[axis] - 1 : axis;
        geometry.spacing[axis] =
            fields->intervals[edge] > 0 ? (double)fields->cell[edge] / fields->intervals[edge] : 0;
        memcpy(geometry.direction[axis], edges[edge], sizeof edges[edge]);
        for (int k = 0; k < 3; k++)
            geometry.origin[k] +=
                has_origin ? (axis == k) * (double)fields->origin[k]
                           : fields->start[axis] * geometry.spacing[axis] * edges[edge][k];
    }
    /* The format cannot say that a place is unknown, so its defaults are taken for that. */
    for (int axis = 0; axis < 3; axis++)
        geometry.is_placed |=
            geometry.origin[axis] != 0 || seg_runs_along(&geometry, axis) != axis + 1;
    return geometry;
}

static seg_status read_mrc(const seg_source *source, seg_array *array, seg_io_error *error) {
    if (source->head_bytes < HEADER_BYTES)
        return seg_io_fail(error, "the MRC header is truncated");
    const header fields = header_in(source, is_big_endian(source));
    /* A volume's mask may have been given this extension, and must still match the volume. */
    const bool is_volume_mask = source->request->options.as_mask && fields.space_group != IMAGES;
    seg_status status = describe_samples(
        &fields, has_stack_extension(source->path) && !is_volume_mask, array, error);
    if (status != SEG_OK)
        return status;
    if (fields.extended_bytes < 0)
        return seg_io_fail(error, "the MRC header is damaged: its extension has a negative size");
    array->geometry = geometry_of(&fields);
    seg_keep_header(&array->geometry, KEPT, &fields, sizeof fields);
    status = seg_read_stored(source,
                             seg_after_header(source, HEADER_BYTES + (int64_t)fields.extended_bytes,
                                              is_big_endian(source)),
                             array, error);
    return status == SEG_OK && fields.mode == FLOAT16
               ? seg_widen_halves(array, source->request->options.threads, error)
               : status;
}

/* A flipped or oblique image keeps its spacing alone. */
static header place_of(const seg_output *output) {
    const seg_geometry *geometry = &output->geometry;
    header fields = {.angles = {90, 90, 90}, .space_group = geometry->is_volume ? VOLUME : IMAGES};
    for (int axis = 0; axis < 3; axis++)
        fields.cell_axis[axis] = seg_runs_along(geometry, axis);
    const bool keeps_place =
        has_axis_order(&fields) && (output->size[3] == 1 || fields.cell_axis[2] == 3);
    const double scale = seg_in_unit(1, geometry->unit, SEG_UNIT_ANGSTROM);
    for (int axis = 0; axis < 3; axis++) {
        const int edge = keeps_place ? fields.cell_axis[axis] - 1 : axis;
        fields.cell_axis[axis] = edge + 1;
        fields.intervals[edge] = (int32_t)output->size[axis];
        fields.cell[edge] =
            output->has_spacing
                ? (float)(geometry->spacing[axis] * scale * (double)output->size[axis])
                : 0;
        fields.origin[axis] = keeps_place ? (float)(geometry->origin[axis] * scale) : 0;
    }
    if (output->size[3] > 1 && geometry->is_volume)
        fields.space_group = STACK_OF_VOLUMES;
    return fields;
}

/* The source's header fits unless its axes were read as something else than it says. */
static bool recall_place(const seg_output *output, header *place) {
    seg_array stored = {};
    const bool is_named_stack = has_stack_extension(output->extension) && output->size[3] > 1;
    if (!seg_recall_header(&output->geometry, KEPT, place, sizeof *place) ||
        !has_axis_order(place) ||
        describe_samples(place, is_named_stack, &stored, nullptr) != SEG_OK)
        return false;
    const seg_axis *slowest = &stored.axes[stored.rank - 1];
    return place->size[0] == output->size[0] && place->size[1] == output->size[1] &&
           place->size[2] == output->size[2] * output->size[3] &&
           (slowest->label == 't' ? slowest->length : 1) == output->size[3];
}

/* IMOD derives the row order from exttyp, nversion, its stamp and mapr, and the origin's sign from
 * nversion and its flags. They describe the stored samples, so a changed spacing keeps them. */
static void copy_imod_orientation(const seg_geometry *source_geometry, header *mask) {
    header source;
    if (!seg_recall_header(source_geometry, KEPT, &source, sizeof source))
        return;
    memcpy(mask->extended_type, source.extended_type, sizeof mask->extended_type);
    memcpy(mask->imod_tilt_angles, source.imod_tilt_angles, sizeof mask->imod_tilt_angles);
    mask->version = source.version;
    if (source.imod_stamp == IMOD) {
        mask->imod_stamp = IMOD;
        mask->imod_flags = source.imod_flags & ~IMOD_PACKED_NIBBLES;
    }
    if (source.cell_axis[1] == IMOD_INVERTED_Y)
        mask->cell_axis[1] = IMOD_INVERTED_Y;
}

static header mask_header(const seg_output *output) {
    header place;
    if (!recall_place(output, &place))
        place = place_of(output);
    /* Viewers set their first contour level from these. */
    const seg_label_statistics labels = seg_measure_labels(output);
    header mask = {.size = {(int32_t)output->size[0], (int32_t)output->size[1],
                            (int32_t)(output->size[2] * output->size[3])},
                   .mode = output->type == SEG_FLOAT32  ? FLOAT32
                           : output->type == SEG_UINT16 ? UINT16
                                                        : INT8,
                   .least = (float)labels.least,
                   .most = (float)labels.most,
                   .mean = (float)labels.mean,
                   .deviation = (float)labels.deviation,
                   .space_group = place.space_group,
                   .version = 20141,
                   .magic = {'M', 'A', 'P', ' '},
                   .machine = {0x44, 0x44}};
    for (int k = 0; k < 3; k++) {
        mask.start[k] = place.start[k];
        mask.intervals[k] = place.intervals[k];
        mask.cell[k] = place.cell[k];
        mask.angles[k] = place.angles[k];
        mask.cell_axis[k] = place.cell_axis[k];
        mask.origin[k] = place.origin[k];
    }
    copy_imod_orientation(&output->series->geometry, &mask);
    return mask;
}

static seg_status write_mrc(const seg_output *output, seg_io_error *error) {
    if (output->size[2] * output->size[3] > INT32_MAX)
        return seg_io_fail(error, "MRC holds fewer than 2^31 sections");
    header mask = mask_header(output);
    seg_output stored = *output;
    if (mask.mode == INT8 && mask.most > INT8_MAX) { /* MRC's bytes are signed */
        mask.mode = UINT16;
        stored.sample_bytes *= 2;
        stored.row_bytes *= 2;
    }
    unsigned char lead[HEADER_BYTES] = {};
    memcpy(lead, &mask, sizeof mask);
    return seg_write_samples(&stored, lead, sizeof lead,
                             seg_ends_with(output->extension, ".gz") ? SEG_GZIP : SEG_PLAIN, error);
}

const seg_format seg_mrc_format = {.name = "MRC",
                                   .extensions = {{.text = ".mrc"},
                                                  {.text = ".map"},
                                                  {.text = ".rec"},
                                                  {.text = ".mrcs"},
                                                  {.text = ".st"},
                                                  {.text = ".ccp4"},
                                                  {.text = ".mrc.gz"},
                                                  {.text = ".map.gz"}},
                                   .lacked_types = 1U << SEG_UINT32,
                                   .may_be_gzipped = true,
                                   .matches = matches,
                                   .read = read_mrc,
                                   .write = write_mrc};
