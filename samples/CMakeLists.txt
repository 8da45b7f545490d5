find_package(PNG REQUIRED)

add_executable(make_volume make_volume.c)
target_link_libraries(make_volume PRIVATE PNG::PNG)

function(add_sample name)
  add_executable(sample_${name} ${name}.c)
  target_link_libraries(sample_${name} PRIVATE ${ARGN})
endfunction()

add_sample(minimal Segment::segment)
add_sample(viewer Segment::segment)
add_sample(files Segment::io)
if(SEG_HAS_CUDA)
  add_sample(cuda_stream Segment::segment CUDA::cudart_static)
endif()
