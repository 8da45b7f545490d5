add_library(segment_kernels OBJECT launch.cu)
# nvcc knows no later standard.
set_target_properties(segment_kernels PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
                      CUDA_VISIBILITY_PRESET hidden)
target_include_directories(segment_kernels PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(segment_kernels PRIVATE --fmad=false --threads=0 -Xcompiler=-Wall)
