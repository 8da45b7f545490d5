add_library(segment_private INTERFACE)
target_include_directories(segment_private INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/kernels)

add_library(segment_objects OBJECT
  arena.c carver.c cgroup.c context.c device_choice.c evolution.c gaussian.c heap.c image.c
  inputs.c inverse_gradient.c machine.c options.c per_slice.c result.c run.c seeds.c shear.c
  parts/coverage.c parts/leader.c parts/order.c parts/part.c parts/rim.c
  cpu/backend.c cpu/instruction_sets.c cpu/pool.c
  models/front.c models/morph_chan_vese.c models/surroundings.c models/table.c
  models/geodesic/edge_map.c models/geodesic/model.c
  models/threshold/model.c models/threshold/seed_range.c
  models/chan_vese/blocks.c models/chan_vese/colour.c models/chan_vese/model.c models/chan_vese/set_up.c
  models/chan_vese/shading.c models/chan_vese/smoothing.c models/chan_vese/split.c
  models/chan_vese/survey.c models/chan_vese/artifacts.c models/chan_vese/noise.c
  models/chan_vese/discriminant.c models/chan_vese/doubt.c models/chan_vese/polarity.c
  results/boundary.c results/sheared_distance.c
  results/components.c results/crofton.c results/cubes.c results/distance.c
  results/holes.c results/landscape.c results/measure.c results/mesh.c results/objects.c
  results/outline.c results/phase_zero.c results/preview.c results/reassign.c
  results/share.c results/spans.c results/split.c results/taubin.c)
target_link_libraries(segment_objects PRIVATE segment_private)
target_compile_definitions(segment_objects PRIVATE SEG_VERSION="${PROJECT_VERSION}")
set(objects $<TARGET_OBJECTS:segment_objects>)
set(libraries Threads::Threads m)
set(installed_libraries -pthread -lm)

function(add_instruction_set name)
  add_library(segment_${name} OBJECT cpu/passes.c)
  target_link_libraries(segment_${name} PRIVATE segment_private)
  target_compile_definitions(segment_${name} PRIVATE SEG_PASS_TABLE=seg_passes_${name})
  # Exception flags are never read, and keeping them would stop comparisons from vectorising.
  target_compile_options(segment_${name} PRIVATE -fno-trapping-math ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:segment_${name}> PARENT_SCOPE)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # gcc moves spilled counters into vector registers, with loads that stall.
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt $<$<C_COMPILER_ID:GNU>:-mno-stv>)
  add_instruction_set(avx2 ${avx2})
  add_instruction_set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

if(SEG_HAS_CUDA)
  target_sources(segment_objects PRIVATE cuda_backend.c cuda_device.c cuda_upload.c)
  target_include_directories(segment_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  list(APPEND objects $<TARGET_OBJECTS:segment_kernels>)
  list(APPEND libraries CUDA::cudart_static stdc++)
  list(APPEND installed_libraries -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -ldl -lrt -lstdc++)
else()
  target_sources(segment_objects PRIVATE cuda_absent.c)
endif()

seg_add_libraries(segment NAME segment FILE segment OBJECTS ${objects}
  LINK ${libraries} LINK_INSTALLED ${installed_libraries})
