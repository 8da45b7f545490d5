/* Tells masks, labels and distance maps from acquired images by their samples. Each function takes
 * a series of one channel. */
#ifndef CLI_SAMPLE_PATTERNS_H
#define CLI_SAMPLE_PATTERNS_H

#include <segment/io.h>

/* A binary mask, phases, or the labels of --keep-apart. Those keep the start mask's numbers, but
 * large ones with gaps are accepted only with `allows_sparse_labels`. */
bool is_mask_image(const seg_series *series, bool allows_sparse_labels);
bool is_label_image(const seg_series *series);
bool is_distance_map(const seg_series *series);

#endif
