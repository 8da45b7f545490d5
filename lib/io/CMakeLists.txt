find_package(PNG REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET libtiff-4>=4.5 expat libdeflate zlib)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
# Debian's CMake package for nifti_clib names files that it does not ship.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

# The pool is compiled again, because libsegment.so does not export it.
add_library(segment_io_objects OBJECT ../cpu/pool.c
  array.c axes.c error.c exif.c fields.c folder.c foreign.c geometry.c geometry_difference.c
  mask_name.c new_file.c numbering.c output.c parallel.c read.c samples.c skyscan.c slices.c
  source.c storage.c stored.c streaming.c table.c unpack.c write.c
  formats/bmp.c formats/jpeg.c formats/metaimage.c formats/mrc.c formats/nifti.c
  formats/nifti_geometry.c formats/npy.c
  formats/nrrd.c formats/png.c formats/pnm.c formats/shape.c formats/stb.c
  formats/tiff/decode.c formats/tiff/deflate.c
  formats/tiff/file.c formats/tiff/imagej.c formats/tiff/inflate.c
  formats/tiff/ome.c formats/tiff/ome_companion.c formats/tiff/ome_files.c formats/tiff/ome_write.c
  formats/tiff/ome_xml.c formats/tiff/page.c formats/tiff/sem.c formats/tiff/shaped.c
  formats/tiff/stack.c formats/tiff/tiff.c formats/tiff/write.c
  results/csv.c results/mesh.c results/outlines.c results/preview.c results/whole_file.c)
set(libraries PNG::PNG BZip2::BZip2 PkgConfig::IO_LIBRARIES ${NIFTI_LIBRARY} Threads::Threads m)
target_include_directories(segment_io_objects SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${NIFTI_INCLUDE_DIR})
target_link_libraries(segment_io_objects PRIVATE segment_private ${libraries})
# stb_image declares functions for the formats that are left out.
set_source_files_properties(formats/stb.c PROPERTIES COMPILE_OPTIONS -Wno-unused-function)

seg_add_libraries(segment_io NAME io FILE segment-io OBJECTS $<TARGET_OBJECTS:segment_io_objects>
  LINK ${libraries}
  LINK_INSTALLED ${IO_LIBRARIES_LDFLAGS} ${PNG_LIBRARIES} ${BZIP2_LIBRARIES} ${NIFTI_LIBRARY})
target_link_libraries(segment_io PUBLIC segment)
target_link_libraries(segment_io_shared PUBLIC segment_shared)
set_target_properties(segment_io_shared PROPERTIES INSTALL_RPATH $ORIGIN)
