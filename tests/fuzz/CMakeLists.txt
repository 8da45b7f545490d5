target_compile_options(segment_io_objects PRIVATE -fsanitize=fuzzer-no-link)

function(add_fuzzer name)
  add_executable(fuzz_${name} fuzz_${name}.c ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE segment_io segment_private)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(file round_trip.c)
add_fuzzer(description round_trip.c)
add_fuzzer(names)
add_fuzzer(metadata)
