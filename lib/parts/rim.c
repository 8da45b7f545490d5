#include "rim.h"

#include "labels.h"
#include "owners.h"

/* In the image's coordinates. The slabs' voxels follow. */
typedef struct rim_head {
    seg_bounds slabs[6];
} rim_head;

static rim_head head_of(const seg_box *box, int reach) {
    rim_head head;
    for (int face = 0; face < 6; face++) {
        seg_bounds *slab = &head.slabs[face];
        for (int axis = 0; axis < 3; axis++) {
            slab->begin[axis] = box->origin[axis] + box->core_begin[axis];
            slab->size[axis] = box->core_end[axis] - box->core_begin[axis];
        }
        const int axis = face / 2;
        const int end = slab->begin[axis] + slab->size[axis];
        const bool has_neighbour = face % 2 ? end < box->image_size[axis] : slab->begin[axis] > 0;
        slab->size[axis] = has_neighbour ? seg_min(slab->size[axis], reach) : 0;
        slab->begin[axis] = face % 2 ? end - slab->size[axis] : slab->begin[axis];
    }
    return head;
}

static size_t voxel_bytes(const seg_job *job) {
    return job->owners ? 1 + sizeof *job->owners : 1;
}

static size_t slab_bytes(const seg_job *job, const seg_bounds *slab) {
    return (size_t)slab->size[0] * (size_t)slab->size[1] * (size_t)slab->size[2] * voxel_bytes(job);
}

size_t seg_rim_bytes(const seg_job *job, int reach) {
    const rim_head head = head_of(&job->box, reach);
    size_t bytes = sizeof head;
    for (int face = 0; face < 6; face++)
        bytes += slab_bytes(job, &head.slabs[face]);
    return bytes;
}

/* Between a slab's voxels and the mask, from `begin` to `end` in the box. */
static void copy_row(const seg_job *job, int begin, int end, int y, int z, bool to_mask,
                     uint8_t *voxel, seg_word *mask) {
    for (int x = begin; x < end;) {
        const seg_place word = seg_place_at(x / SEG_WORD_VOXELS, y, z);
        seg_labels labels = seg_load_labels(job, mask, word);
        for (int bit = x % SEG_WORD_VOXELS; bit < SEG_WORD_VOXELS && x < end; bit++, x++) {
            if (to_mask)
                seg_set_labels(&labels, (seg_word)1 << bit, *voxel);
            else
                *voxel = (uint8_t)seg_label_at(&labels, bit);
            if (job->owners && to_mask)
                memcpy(seg_owner_at(job, x, y, z), voxel + 1, sizeof *job->owners);
            else if (job->owners)
                memcpy(voxel + 1, seg_owner_at(job, x, y, z), sizeof *job->owners);
            voxel += voxel_bytes(job);
        }
        if (to_mask)
            seg_store_labels(job, mask, job->planes, word, &labels);
    }
}

static void copy_slabs(const seg_job *job, int reach, bool to_mask, void *rim, seg_word *mask) {
    const seg_box *box = &job->box;
    const rim_head *head = rim;
    uint8_t *voxels = (uint8_t *)rim + sizeof *head;
    for (const seg_bounds *slab = head->slabs; slab < head->slabs + 6; slab++) {
        int first[3];
        int begin[3];
        int end[3];
        for (int axis = 0; axis < 3; axis++) {
            first[axis] = slab->begin[axis] - box->origin[axis];
            begin[axis] = seg_max(first[axis], box->core_begin[axis] - reach);
            end[axis] = seg_min(first[axis] + slab->size[axis], box->core_end[axis] + reach);
        }
        for (int z = begin[2]; z < end[2] && begin[0] < end[0]; z++)
            for (int y = begin[1]; y < end[1]; y++) {
                const int64_t row = (int64_t)(z - first[2]) * slab->size[1] + y - first[1];
                const size_t index = (size_t)(row * slab->size[0] + begin[0] - first[0]);
                copy_row(job, begin[0], end[0], y, z, to_mask, voxels + index * voxel_bytes(job),
                         mask);
            }
        voxels += slab_bytes(job, slab);
    }
}

void seg_write_rim(const seg_job *job, int reach, const seg_word *mask, void *rim) {
    *(rim_head *)rim = head_of(&job->box, reach);
    copy_slabs(job, reach, false, rim, (seg_word *)mask);
}

void seg_read_rim(const seg_job *job, int reach, const void *rim, seg_word *mask) {
    copy_slabs(job, reach, true, (void *)rim, mask);
}
