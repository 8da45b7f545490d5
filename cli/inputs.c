#include "inputs.h"

#include <inttypes.h>
#include <string.h>

#include "memory.h"
#include "terminal.h"
#include "text.h"

seg_read_options read_options(const arguments *given) {
    seg_read_options options;
    seg_read_options_init(&options, sizeof options);
    options.threads = given->context.threads;
    options.map_from = usable_memory() / 4;
    return options;
}

bool has_spacing(const seg_geometry *geometry) {
    return geometry->spacing[0] > 0 || geometry->spacing[1] > 0 || geometry->spacing[2] > 0;
}

/* Two numbers leave the file's distance between slices as it is. */
static void set_spacing(const double typed[3], seg_series *series) {
    const double depth = series->geometry.spacing[2] > 0 ? series->image.spacing[2] : 1;
    for (int axis = 0; axis < 3; axis++)
        series->geometry.spacing[axis] = series->image.spacing[axis] =
            typed[axis] > 0 ? typed[axis] : depth;
}

char *load_input(const arguments *given, const char *path, input *loaded) {
    seg_read_options options = read_options(given);
    options.slices = given->slices;
    options.axes = *given->axes ? given->axes : nullptr;
    int32_t is_z_inferred = false;
    options.is_z_inferred = &is_z_inferred;
    seg_io_error error;
    if (seg_io_read_series(path, &options, &loaded->stored, &error) != SEG_OK)
        return text_of("%s", error.message);
    loaded->selected = loaded->stored;
    if (is_z_inferred && (given->channel != SEG_AUTO || given->channel_weights))
        return text_of("--%s is ambiguous, because the file does not declare its axes and the "
                       "first, of length %" PRId64 ", is read as slices: pass --axes cyx if it "
                       "holds channels, or --axes zyx for a stack",
                       given->channel_weights ? "channel-weights" : "channel",
                       loaded->stored.image.size[2]);
    if (given->spacing[0] > 0)
        set_spacing(given->spacing, &loaded->selected);
    seg_image *image = &loaded->selected.image;
    if (given->channel == SEG_AUTO)
        return nullptr;
    if (given->channel >= image->channels)
        return text_of("there is no channel %" PRId64 ": the image has %" PRId64 ", counted from 0",
                       given->channel, image->channels);
    image->data = (char *)image->data + given->channel * image->channel_stride;
    image->channels = 1;
    return nullptr;
}

/* A picture drawn over a stack is cut as the stack is, and so are its pages into frames. */
static void cut_like(const seg_series *like, seg_series *mask) {
    seg_image *image = &mask->image;
    const int64_t *size = like->image.size;
    if (image->size[2] == 1 && image->size[0] == size[0] && image->size[1] == size[1] * size[2] &&
        size[2] > 1) {
        memcpy(image->size, size, sizeof image->size);
        image->stride[2] = image->stride[1] * size[1];
    }
    if (mask->frames == 1 && like->frames > 1 && image->size[2] == size[2] * like->frames) {
        image->size[2] = size[2];
        mask->frames = like->frames;
        mask->frame_stride = image->stride[2] * size[2];
    }
    if (mask->frames == 1) {
        mask->frames = like->frames;
        mask->frame_stride = 0;
    }
}

char *load_overlay(const arguments *given, const char *option, const char *path, bool is_mask,
                   const input *loaded, seg_series *mask) {
    if (!path)
        return nullptr;
    seg_read_options options = read_options(given);
    options.as_mask = is_mask;
    seg_io_error error;
    if (seg_io_read_series(path, &options, mask, &error) != SEG_OK)
        return text_of("%s %s: %s", option, path, error.message);
    const seg_series *like = &loaded->selected;
    cut_like(like, mask);
    if (memcmp(mask->image.size, like->image.size, sizeof like->image.size) != 0)
        return text_of("%s %s is %s, but the image is %s", option, path, size_of(&mask->image).text,
                       size_of(&like->image).text);
    if (mask->frames != like->frames)
        return text_of("%s %s has %" PRId64 " frames, but the image has %" PRId64, option, path,
                       mask->frames, like->frames);
    /* It may have been made before or after --spacing corrected the image. */
    const char *difference = seg_geometry_difference(&like->geometry, &mask->geometry);
    if (difference && seg_geometry_difference(&loaded->stored.geometry, &mask->geometry))
        return text_of("%s %s has another %s than the image, so they do not overlay: resample it, "
                       "or save it as .npy to match voxel by voxel",
                       option, path, difference);
    return nullptr;
}
