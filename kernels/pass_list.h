/* Every pass, as X(name, shape, merge, values, conclusion). Back ends build their code from this
 * list alone.
 *
 * The shape says what one call of seg_NAME_visit covers:
 *   WORDS   one word, on one thread
 *   VOXELS  one word, shared voxel by voxel among SEG_CREW threads
 *   TILES   one tile, shared among a team, if the tile is due
 *   ITEMS, CREWS, TEAMS   one of the pass's own `items`, on one thread, a crew or a team
 * The merge says how the first `values` of all calls' tallies combine. All merges are exact, so
 * order cannot matter. The conclusion then turns the totals into the next parameters.
 */
#ifndef SEG_PASS_LIST_H
#define SEG_PASS_LIST_H

#define SEG_PASSES(X)                                                                              \
    X(transpose, TEAMS, NONE, 0, seg_no_conclusion)                                                \
    X(region, WORDS, NONE, 0, seg_no_conclusion)                                                   \
    X(range, VOXELS, MAX, 4, seg_range_conclude)                                                   \
    X(own_range, WORDS, MAX, 4, seg_range_conclude)                                                \
    X(convert, VOXELS, NONE, 0, seg_no_conclusion)                                                 \
    X(histogram, VOXELS, BINS, 0, seg_histogram_conclude)                                          \
    X(start, WORDS, SUM, 4, seg_start_conclude)                                                    \
    X(morph_chan_vese, TILES, SUM, 7, seg_morph_chan_vese_conclude)                                \
    X(draw, WORDS, MAX, 1, seg_no_conclusion)                                                      \
    X(paint_seed, ITEMS, NONE, 0, seg_no_conclusion)                                               \
    X(paint_barrier, ITEMS, NONE, 0, seg_no_conclusion)                                            \
    X(check_seed, ITEMS, SUM, 3, seg_check_seed_conclude)                                          \
    X(scope, WORDS, MAX, 6, seg_scope_conclude)                                                    \
    X(passable, VOXELS, NONE, 0, seg_no_conclusion)                                                \
    X(threshold, TILES, SUM, 7, seg_threshold_conclude)                                            \
    X(edges, VOXELS, NONE, 0, seg_no_conclusion)                                                   \
    X(pulls, CREWS, NONE, 0, seg_no_conclusion)                                                    \
    X(geodesic, TILES, SUM, 7, seg_geodesic_conclude)                                              \
    X(bounds, WORDS, MAX, 6, seg_no_conclusion)                                                    \
    X(sample_colours, ITEMS, NONE, 0, seg_no_conclusion)                                           \
    X(projected_range, VOXELS, MAX, 4, seg_no_conclusion)                                          \
    X(own_projected_range, WORDS, MAX, 4, seg_no_conclusion)                                       \
    X(guide, TEAMS, NONE, 0, seg_no_conclusion)                                                    \
    X(noise, VOXELS, SUM, 2, seg_no_conclusion)                                                    \
    X(count_steps, WORDS, SUM, 3, seg_no_conclusion)                                               \
    X(count_border_voxels, WORDS, SUM, 6, seg_no_conclusion)                                       \
    X(sample_guide, ITEMS, NONE, 0, seg_no_conclusion)                                             \
    X(guide_histogram, VOXELS, BINS, 0, seg_no_conclusion)                                         \
    X(shading, ITEMS, NONE, 0, seg_no_conclusion)                                                  \
    X(cell_sums, CREWS, NONE, 0, seg_no_conclusion)                                                \
    X(local_means, CREWS, NONE, 0, seg_no_conclusion)                                              \
    X(flatten, CREWS, NONE, 0, seg_no_conclusion)                                                  \
    X(fill_excluded, WORDS, NONE, 0, seg_no_conclusion)                                            \
    X(find_partial_volume, WORDS, NONE, 0, seg_no_conclusion)                                      \
    X(move_partial_volume, WORDS, NONE, 0, seg_no_conclusion)                                      \
    X(first_phases, WORDS, SUM, 16, seg_first_phases_conclude)                                     \
    X(intensities, VOXELS, SUM, 8, seg_intensities_conclude)                                       \
    X(own_intensities, WORDS, SUM, 8, seg_intensities_conclude)                                    \
    X(two_phases, TILES, SUM, 6, seg_phases_conclude)                                              \
    X(many_phases, TILES, SUM, 24, seg_phases_conclude)                                            \
    X(energy, WORDS, SUM, 4, seg_no_conclusion)                                                    \
    X(filter, CREWS, NONE, 0, seg_no_conclusion)                                                   \
    X(output, VOXELS, NONE, 0, seg_no_conclusion)                                                  \
    X(output_objects, VOXELS, NONE, 0, seg_no_conclusion)

typedef enum seg_shape {
    SEG_SHAPE_WORDS,
    SEG_SHAPE_VOXELS,
    SEG_SHAPE_TILES,
    SEG_SHAPE_ITEMS,
    SEG_SHAPE_CREWS,
    SEG_SHAPE_TEAMS
} seg_shape;
typedef enum seg_merge { SEG_MERGE_NONE, SEG_MERGE_SUM, SEG_MERGE_MAX, SEG_MERGE_BINS } seg_merge;

#endif
