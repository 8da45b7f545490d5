# Machine code for each generation of discrete GPUs. The driver compiles the PTX of 80 for all
# others: the Jetson modules (87 and 110), and later generations.
set(SEG_DEFAULT_CUDA_ARCHITECTURES 75-real 80 90-real 100-real 120-real)

# A find_program validator: nvcc's headers reject a host compiler that is newer than nvcc.
function(seg_validate_cuda_host_compiler result_variable compiler)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${compiler} -E -x cu /dev/null
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result_variable} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets CMAKE_CUDA_HOST_COMPILER to the first g++ that nvcc accepts, unless the user has chosen one.
function(seg_select_cuda_host_compiler)
  if(CMAKE_CUDA_HOST_COMPILER OR DEFINED ENV{CUDAHOSTCXX} OR CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()
  find_program(SEG_CUDA_HOST_COMPILER NAMES g++ g++-15 g++-14 g++-13 g++-12 g++-11
    VALIDATOR seg_validate_cuda_host_compiler)
  if(NOT SEG_CUDA_HOST_COMPILER)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} accepts no g++ on the path. Install an older one, "
                        "name it in CUDAHOSTCXX, or pass -DSEG_CUDA=OFF.")
  endif()
  set(CMAKE_CUDA_HOST_COMPILER ${SEG_CUDA_HOST_COMPILER} PARENT_SCOPE)
endfunction()
