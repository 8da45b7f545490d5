/* passes.c is compiled once for each instruction set, and one is chosen at run time. */
#ifndef SEG_INSTRUCTION_SETS_H
#define SEG_INSTRUCTION_SETS_H

#include "job.h"

struct seg_cpu_pass;

typedef struct seg_instruction_set {
    const char *name;
    const struct seg_cpu_pass *passes; /* indexed by seg_pass_id */
    bool (*is_supported)();
} seg_instruction_set;

/* From the slowest to the fastest, ending with a NULL name. */
extern const seg_instruction_set seg_instruction_sets[];

const seg_instruction_set *seg_best_instruction_set();

#endif
