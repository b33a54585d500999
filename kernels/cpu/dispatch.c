#include "kernels/cpu/kernels.h"

#define DECLARE_VARIANTS(isa) extern const jb_kernels jb_kernels_##isa##_32, jb_kernels_##isa##_64
#define VARIANT(isa, width) ((width) == 4 ? &jb_kernels_##isa##_32 : &jb_kernels_##isa##_64)

DECLARE_VARIANTS(scalar);
DECLARE_VARIANTS(avx2);
DECLARE_VARIANTS(avx512);
DECLARE_VARIANTS(neon);

#ifdef __x86_64__
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
#ifdef JB_EMULATE_AVX512
    return has_avx2();
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#endif
}
#endif

const jb_kernels *jb_kernels_for(jb_isa isa, size_t width) {
#if defined(__x86_64__)
    if (isa == JB_ISA_AVX2 && has_avx2())
        return VARIANT(avx2, width);
    if (isa == JB_ISA_AVX512 && has_avx512())
        return VARIANT(avx512, width);
#elif defined(__aarch64__)
    if (isa == JB_ISA_NEON)
        return VARIANT(neon, width);
#endif
    return isa == JB_ISA_SCALAR ? VARIANT(scalar, width) : NULL;
}

jb_isa jb_best_isa(void) {
    jb_isa best = JB_ISA_COUNT - 1;
    while (!jb_kernels_for(best, 8))
        best--;
    return best;
}
