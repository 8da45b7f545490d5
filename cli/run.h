/* Segments the inputs, and lists them. One that fails is reported, and the rest go on. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "gather.h"

/* Returns whether all have succeeded. */
bool segment_inputs(const arguments *given, const path_list *inputs);

#endif
