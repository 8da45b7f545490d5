#ifndef CLI_RESUME_H
#define CLI_RESUME_H

#include "outcome.h"

/* Takes the input's lines and rows from the earlier run into `done`, if that run had the same input
 * and options and its files are as it left them. `done` has the inputs' hashes. */
bool keep_if_finished(const arguments *given, const task *planned, outcome *done);

#endif
