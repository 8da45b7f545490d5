/* --verify: runs each input of a report again, writes nothing, and says what differs. */
#ifndef CLI_VERIFY_H
#define CLI_VERIFY_H

#include "arguments.h"

/* Returns whether all is as the report says. */
bool verify_report(const arguments *given);

#endif
