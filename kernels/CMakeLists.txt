# The CPU kernels, once for each ISA and word width. They need no library, so this folder also
# builds on its own, which is how tests cross-compile it.
add_library(jb_kernels STATIC cpu/dispatch.c)
get_filename_component(source_root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
target_include_directories(jb_kernels PUBLIC "${source_root}")

function(add_isa isa vector_bytes)
  foreach(width 32 64)
    set(variant jb_kernels_${isa}_${width})
    add_library(${variant} OBJECT cpu/variant.c)
    target_include_directories(${variant} PRIVATE "${source_root}")
    target_compile_definitions(${variant} PRIVATE JB_VARIANT=${variant} JB_WIDTH=${width}
      JB_ISA_HEADER="kernels/cpu/simd/${isa}.h" JB_VECTOR_BYTES=${vector_bytes})
    target_compile_options(${variant} PRIVATE ${ARGN})
    target_sources(jb_kernels PRIVATE $<TARGET_OBJECTS:${variant}>)
  endforeach()
endfunction()

add_isa(scalar "(JB_WIDTH/8)" -fno-tree-vectorize -fno-tree-slp-vectorize)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  add_isa(avx2 32 ${avx2_flags})
  if(JB_EMULATE_AVX512)
    add_isa(avx512 64 ${avx2_flags} -DJB_EMULATE_AVX512 -Wno-psabi)
    target_compile_definitions(jb_kernels PRIVATE JB_EMULATE_AVX512)
  else()
    add_isa(avx512 64 ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw
            -mprefer-vector-width=512)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_isa(neon 16)
endif()
