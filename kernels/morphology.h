/* Stencils on whole words. `centre` points into a window, where the next row is 1 word on and the
 * next slice SEG_WINDOW_ROWS. Each stencil spoils one bit at either end of the word. */
#ifndef SEG_MORPHOLOGY_H
#define SEG_MORPHOLOGY_H

#include "platform.h"

/* Voxels where a central difference is not zero. */
SEG_RULE seg_lanes seg_front(const seg_word *centre, bool flat) {
    const seg_lanes own = seg_lanes_load(centre);
    const seg_lanes in_slice =
        ((own << 1) ^ (own >> 1)) | (seg_lanes_load(centre - 1) ^ seg_lanes_load(centre + 1));
    if (flat)
        return in_slice;
    return in_slice |
           (seg_lanes_load(centre - SEG_WINDOW_ROWS) ^ seg_lanes_load(centre + SEG_WINDOW_ROWS));
}

SEG_RULE seg_lanes seg_neighbour(const seg_word *centre, int dy, int dz, bool complement) {
    const seg_lanes row = seg_lanes_load(centre + (dy + dz * SEG_WINDOW_ROWS));
    return complement ? ~row : row;
}

SEG_RULE seg_lanes seg_erode_along_x(seg_lanes row) {
    return (row << 1) & row & (row >> 1);
}

/* Where two opposite rows are both set straight across, or along either diagonal with x. */
SEG_RULE seg_lanes seg_across(seg_lanes before, seg_lanes after) {
    return (before & after) | ((before << 1) & (after >> 1)) | ((before >> 1) & (after << 1));
}

/* SI: voxels through which some line of 3 is wholly set. */
SEG_RULE seg_lanes seg_sup_inf_2d(const seg_word *centre, bool complement) {
    const seg_lanes own = seg_neighbour(centre, 0, 0, complement);
    return seg_erode_along_x(own) | (own & seg_across(seg_neighbour(centre, -1, 0, complement),
                                                      seg_neighbour(centre, 1, 0, complement)));
}

/* SI: voxels through which some plane of 3x3 is wholly set. Of the nine planes four hold the x
 * axis, three the y axis and three the z axis; the yz plane is among both of the latter. */
SEG_RULE seg_lanes seg_sup_inf_3d(const seg_word *centre, bool complement) {
    seg_lanes at[3][3]; /* z, y */
    SEG_UNROLL
    for (int i = 0; i < 9; i++)
        at[i / 3][i % 3] = seg_neighbour(centre, i % 3 - 1, i / 3 - 1, complement);
    seg_lanes along_y[3];
    seg_lanes along_z[3];
    SEG_UNROLL
    for (int i = 0; i < 3; i++) {
        along_y[i] = at[i][0] & at[i][1] & at[i][2];
        along_z[i] = at[0][i] & at[1][i] & at[2][i];
    }
    return seg_erode_along_x(along_y[1]) | seg_erode_along_x(along_z[1]) |
           seg_erode_along_x(at[0][0] & at[1][1] & at[2][2]) |
           seg_erode_along_x(at[0][2] & at[1][1] & at[2][0]) |
           (along_y[1] & seg_across(along_y[0], along_y[2])) |
           (along_z[1] & seg_across(along_z[0], along_z[2]));
}

/* SI shaves the foreground's corners. IS, which fills its dents, is SI on the background. */
SEG_RULE seg_lanes seg_curvature(const seg_word *centre, bool flat, bool fill) {
    const seg_lanes kept = flat ? seg_sup_inf_2d(centre, fill) : seg_sup_inf_3d(centre, fill);
    return fill ? ~kept : kept;
}

#endif
