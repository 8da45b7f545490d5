/* A window is a tile with its margin, copied to fast memory so that several stages run on it before
 * anything is written back. Each stage reads one buffer and writes the other. Every condition
 * around a wait is the same for the whole team. */
#ifndef SEG_WINDOW_H
#define SEG_WINDOW_H

#include "morphology.h"
#include "plane.h"

/* Stencils on the first and last row read one word too far. Nothing that is kept depends on it. */
constexpr int SEG_WINDOW_GUARD = 8;

typedef struct __attribute__((aligned(64))) seg_window_memory {
    seg_word buffer[2][SEG_WINDOW_WORDS + 2 * SEG_WINDOW_GUARD];
    seg_word region[SEG_WINDOW_WORDS];
} seg_window_memory;

typedef struct seg_window {
    seg_word *now;
    seg_word *next;
    seg_word *region; /* NULL: everywhere */
    seg_place corner; /* the plane's word at index 0; its y and z may be negative */
    int32_t height;   /* of the tile itself */
    int32_t depth;
    int32_t rim; /* how far beyond the tile `now` is right */
    int32_t z_margin;
    bool flat;
    seg_word in_image; /* of a word's bits */
} seg_window;

SEG_RULE seg_window seg_window_around(const seg_job *job, seg_place tile, int stages, bool flat,
                                      seg_window_memory *memory) {
    const int x = seg_first_x(tile) - SEG_MAX_STAGES;
    const int y = tile.y * job->tile_size[1];
    const int z = tile.z * job->tile_size[2];
    seg_window window;
    window.now = memory->buffer[0] + SEG_WINDOW_GUARD;
    window.next = memory->buffer[1] + SEG_WINDOW_GUARD;
    window.region = job->region ? memory->region : nullptr;
    window.z_margin = flat ? 0 : stages;
    window.corner = seg_place_at(tile.column, y - job->margin, z - window.z_margin);
    window.height = seg_min(job->tile_size[1], job->box.size[1] - y);
    window.depth = seg_min(job->tile_size[2], job->box.size[2] - z);
    window.rim = stages;
    window.flat = flat;
    window.in_image = seg_bits_between(-x, job->box.size[0] - x);
    return window;
}

SEG_RULE int seg_window_row(const seg_window *window, int index) {
    return window->flat ? index : index & (SEG_WINDOW_ROWS - 1);
}

SEG_RULE int seg_window_slice(const seg_window *window, int index) {
    return window->flat ? 0 : (int)((unsigned)index / SEG_WINDOW_ROWS);
}

SEG_RULE seg_place seg_window_word(const seg_window *window, int index) {
    return seg_place_at(window->corner.column, window->corner.y + seg_window_row(window, index),
                        window->corner.z + seg_window_slice(window, index));
}

/* The part of a window that is in the image and within its rim. Indices from `begin` to `end`
 * cover those slices in whole batches, and so take in other rows too. */
typedef struct seg_extent {
    int32_t first_row;
    int32_t end_row;
    int32_t begin;
    int32_t end;
} seg_extent;

SEG_RULE seg_extent seg_window_extent(const seg_job *job, const seg_window *window) {
    seg_extent extent;
    extent.first_row = seg_max(job->margin - window->rim, -window->corner.y);
    extent.end_row =
        seg_min(job->margin + window->height + window->rim, job->box.size[1] - window->corner.y);
    if (window->flat) {
        extent.begin = 0;
        extent.end = (extent.end_row + SEG_BATCH - 1) / SEG_BATCH * SEG_BATCH;
    } else {
        extent.begin = SEG_WINDOW_ROWS * seg_max(window->z_margin - window->rim, -window->corner.z);
        extent.end = SEG_WINDOW_ROWS * seg_min(window->z_margin + window->depth + window->rim,
                                               job->box.size[2] - window->corner.z);
    }
    return extent;
}

/* A bit for each row of a batch from `begin` to `end`, which may lie outside it. */
SEG_RULE seg_word seg_batch_rows(int begin, int end) {
    return SEG_BATCH == 1 ? begin <= 0 && end > 0
                          : seg_bits_between(begin, seg_min(end, SEG_BATCH));
}

/* All ones if the voxel beyond an edge repeats the edge. Across a side of 1 it always does, which
 * makes the 3D stencils equal the 2D ones however a slice was stored. */
SEG_RULE seg_word seg_repeats(const seg_job *job, seg_border border, int axis) {
    return border == SEG_BORDER_REPLICATE || job->box.image_size[axis] == 1 ? ~(seg_word)0 : 0;
}

/* Applies the border along x to a word or to lanes. `repeat` is from seg_repeats. */
#define SEG_WITH_X_BORDER(bits, in_image, repeat)                                                  \
    (((bits) & (in_image)) |                                                                       \
     (((((bits) & (in_image)) << 1) | (((bits) & (in_image)) >> 1)) & (~(in_image) & (repeat))))

SEG_RULE bool seg_window_meets_y_or_z_edge(const seg_job *job, const seg_window *window) {
    const int y = window->corner.y + job->margin;
    const int z = window->corner.z + window->z_margin;
    return y < window->rim || y + window->height + window->rim > job->box.size[1] ||
           (!window->flat &&
            (z < window->rim || z + window->depth + window->rim > job->box.size[2]));
}

/* Writes the rows and slices that lie just beyond the image, from those just within. */
SEG_RULE void seg_window_apply_border(const seg_job *job, const seg_window *window, seg_word *words,
                                      seg_border border) {
    if (window->rim == 0 || !seg_window_meets_y_or_z_edge(job, window))
        return;
    const seg_extent extent = seg_window_extent(job, window);
    const seg_word repeat_y = seg_repeats(job, border, 1);
    const bool cut_first = extent.first_row > job->margin - window->rim;
    const bool cut_last = extent.end_row < job->margin + window->height + window->rim;
    const int first_slice = seg_window_slice(window, extent.begin);
    const int end_slice = seg_window_slice(window, extent.end - 1) + 1;
    SEG_FOR_EACH_SHARED (slice, first_slice, end_slice, 1) {
        seg_word *rows = words + (ptrdiff_t)slice * SEG_WINDOW_ROWS;
        if (cut_first)
            rows[extent.first_row - 1] = rows[extent.first_row] & repeat_y;
        if (cut_last)
            rows[extent.end_row] = rows[extent.end_row - 1] & repeat_y;
    }
    seg_team_wait();
    if (window->flat)
        return;
    const seg_word repeat_z = seg_repeats(job, border, 2);
    SEG_FOR_EACH_SHARED (row, 0, SEG_WINDOW_ROWS, SEG_LANES) {
        seg_word *first = words + extent.begin + row;
        seg_word *beyond = words + extent.end + row;
        if (first_slice > window->z_margin - window->rim)
            seg_lanes_store(first - SEG_WINDOW_ROWS, seg_lanes_load(first) & repeat_z);
        if (end_slice < window->z_margin + window->depth + window->rim)
            seg_lanes_store(beyond, seg_lanes_load(beyond - SEG_WINDOW_ROWS) & repeat_z);
    }
    seg_team_wait();
}

/* Words from `word` on along y, each with 4 voxels of its neighbours. Rows outside the image read
 * as the nearest within; bits outside it are arbitrary. */
SEG_RULE seg_lanes seg_gather(const seg_job *job, const seg_word *plane, seg_place word) {
    const int height = job->box.size[1];
    const int64_t column_words = (int64_t)height * job->box.size[2];
    const seg_word *own = plane + seg_word_index(job, seg_place_at(word.column, 0, word.z));
    const seg_word *columns[3] = {word.column > 0 ? own - column_words : own, own,
                                  word.column + 1 < job->tiles[0] ? own + column_words : own};
    seg_lanes parts[3];
    SEG_UNROLL
    for (int i = 0; i < 3; i++)
        parts[i] = seg_lanes_load_clamped(columns[i], word.y, height);
    return parts[0] >> (SEG_WORD_VOXELS - SEG_MAX_STAGES) | parts[1] << SEG_MAX_STAGES |
           parts[2] << (SEG_WORD_VOXELS + SEG_MAX_STAGES);
}

/* Fills the window for a first stage that sees `border`. Returns false if the window is all of one
 * phase and no stage could change that. */
SEG_RULE bool seg_window_load(const seg_job *job, const seg_window *window, const seg_word *plane,
                              seg_border border) {
    const seg_extent extent = seg_window_extent(job, window);
    const seg_word in_image = window->in_image;
    const seg_word repeat = seg_repeats(job, border, 0);
    seg_lanes set = {};
    seg_lanes clear = {};
    SEG_FOR_EACH_SHARED (i, extent.begin, extent.end, SEG_LANES) {
        const seg_lanes bits = seg_gather(job, plane, seg_window_word(window, i));
        seg_lanes_store(window->now + i, SEG_WITH_X_BORDER(bits, in_image, repeat));
        set |= bits;
        clear |= ~bits;
    }
    const bool meets_zeros = job->border == SEG_BORDER_ZERO &&
                             (~in_image != 0 || seg_window_meets_y_or_z_edge(job, window));
    if (!seg_team_any((seg_lanes_or(set) & in_image) != 0) ||
        !seg_team_any((seg_lanes_or(clear) & in_image) != 0 || meets_zeros))
        return false;
    if (window->region) {
        SEG_FOR_EACH_SHARED (i, extent.begin, extent.end, SEG_LANES)
            seg_lanes_store(window->region + i,
                            seg_gather(job, job->region, seg_window_word(window, i)));
        seg_team_wait();
    }
    seg_window_apply_border(job, window, window->now, border);
    return true;
}

/* Returns what the stage has to write into `next`. */
SEG_RULE seg_extent seg_window_begin_stage(const seg_job *job, seg_window *window) {
    window->rim--;
    return seg_window_extent(job, window);
}

SEG_RULE void seg_window_end_stage(const seg_job *job, seg_window *window, seg_border border) {
    seg_word *written = window->next;
    window->next = window->now;
    window->now = written;
    seg_team_wait();
    seg_window_apply_border(job, window, window->now, border);
}

SEG_RULE void seg_window_curve(const seg_job *job, seg_window *window, bool fill) {
    const seg_extent extent = seg_window_begin_stage(job, window);
    const seg_word in_image = window->in_image;
    const seg_word repeat = seg_repeats(job, job->border, 0);
    SEG_FOR_EACH_SHARED (i, extent.begin, extent.end, SEG_LANES) {
        seg_lanes bits = seg_curvature(window->now + i, window->flat, fill);
        if (fill && window->region)
            bits &= seg_lanes_load(window->region + i);
        if (~in_image != 0)
            bits = SEG_WITH_X_BORDER(bits, in_image, repeat);
        seg_lanes_store(window->next + i, bits);
    }
    seg_window_end_stage(job, window, job->border);
}

/* One of an iteration's stages of morphological curvature, which are two a round. Rounds alternate
 * between IS then SI and SI then IS, counting on across iterations. */
SEG_RULE void seg_window_smooth(const seg_job *job, seg_window *window, int iteration, int stage) {
    const int round = iteration % 2 * job->smoothing + stage / 2;
    if (round % 2 == stage % 2)
        seg_window_curve(job, window, true);
    else
        seg_window_curve(job, window, false);
}

#endif
