#ifndef CLI_OVERWRITE_H
#define CLI_OVERWRITE_H

#include "plan.h"

/* Exits with a usage error if the run would replace a file that is not its kind of output. Derived
 * names are checked more strictly by store.c, once their new content is known. */
void check_overwrites(const arguments *args, const plan *planned);

#endif
