pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC unit/buffer.c unit/chan_vese_reference.c unit/digest.c
  unit/ledger.c unit/reference.c unit/support.c unit/trial.c)
target_link_libraries(test_support PUBLIC segment segment_private PkgConfig::CMOCKA Threads::Threads m)
if(SEG_SANITIZE)
  # The plain models take most of a trial's time, and are no part of the product.
  set_source_files_properties(unit/chan_vese_reference.c unit/reference.c PROPERTIES
    COMPILE_OPTIONS "-O2;-fno-sanitize=all")
endif()
if(SEG_HAS_CUDA)
  target_compile_definitions(test_support PRIVATE SEG_HAS_CUDA)
  target_link_libraries(test_support PUBLIC CUDA::cudart_static)
endif()

function(add_unit_test name)
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  foreach(device ${ARGN})
    add_test(NAME ${name}.${device} COMMAND test_${name} ${device})
    set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

foreach(name api cases chan_vese reference seeded skipping)
  add_unit_test(${name} cpu cuda)
endforeach()
add_unit_test(cgroup cpu)
add_unit_test(parts cpu)
add_unit_test(results cpu)
add_unit_test(suballocation cpu)

function(wrap_calls target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} PRIVATE ${ARGN})
endfunction()

if(SEG_HAS_CUDA)
  add_unit_test(cuda cuda)
  add_unit_test(cuda_guest cuda)
  wrap_calls(test_cuda_guest cudaMalloc cudaMallocHost cudaStreamCreate cudaEventCreateWithFlags
    cudaFree cudaFreeHost cudaStreamDestroy cudaEventDestroy cudaGetDevice cudaSetDevice
    cudaDeviceGetAttribute cudaLaunchKernel cudaLaunchCooperativeKernel)
endif()

add_executable(test_io unit/test_io.c)
target_link_libraries(test_io PRIVATE segment_io PkgConfig::CMOCKA)
add_test(NAME comma_locale COMMAND localedef -i de_DE -f ISO-8859-1 ./comma)
add_test(NAME io COMMAND test_io)
set_tests_properties(comma_locale PROPERTIES FIXTURES_SETUP locale)
set_tests_properties(io PROPERTIES FIXTURES_REQUIRED locale
  ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

add_executable(test_io_memory unit/test_io_memory.c)
target_link_libraries(test_io_memory PRIVATE segment_io PkgConfig::CMOCKA)
wrap_calls(test_io_memory malloc calloc realloc reallocarray posix_memalign strdup asprintf free)
add_test(NAME io_memory COMMAND test_io_memory)

add_executable(read_file unit/read_file.c)
target_link_libraries(read_file PRIVATE segment_io)

find_package(PNG REQUIRED)
add_executable(png_alone bench/png_alone.c)
target_link_libraries(png_alone PRIVATE PNG::PNG Threads::Threads)

if(SEG_FUZZ)
  add_subdirectory(fuzz)
else()
  # Compiled all the same, so that the compiler's warnings and the linter see them.
  file(GLOB fuzz_sources fuzz/*.c)
  add_library(fuzz_objects OBJECT ${fuzz_sources})
  target_link_libraries(fuzz_objects PRIVATE segment_private)
endif()

# This must follow the last add_test.
get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 600)
