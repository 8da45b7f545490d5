/* Conversions between a NIfTI header's transforms and seg_geometry. */
#ifndef SEG_NIFTI_GEOMETRY_H
#define SEG_NIFTI_GEOMETRY_H

#include <nifti2_io.h>
#include <segment/io.h>

/* The sform takes precedence over the qform, as in nibabel and FSL. */
seg_geometry seg_decode_nifti_geometry(const nifti_2_header *fields);
/* Sets both transforms, pixdim and the units. */
nifti_2_header seg_encode_nifti_geometry(const seg_geometry *geometry);

#endif
