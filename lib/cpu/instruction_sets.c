#include "instruction_sets.h"

#include "task.h"

static bool always() {
    return true;
}

#ifdef __x86_64__
/* These name what lib/CMakeLists.txt lets the compiler use. */
static bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

static bool has_avx512() {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

const seg_instruction_set seg_instruction_sets[] = {
    {"baseline", seg_passes_baseline, always},
#ifdef __x86_64__
    {"avx2", seg_passes_avx2, has_avx2},
    {"avx512", seg_passes_avx512, has_avx512},
#endif
    {nullptr, nullptr, nullptr},
};

const seg_instruction_set *seg_best_instruction_set() {
    const seg_instruction_set *best = seg_instruction_sets;
    while (best[1].name && best[1].is_supported())
        best++;
    return best;
}
