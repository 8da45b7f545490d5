/* Decides which existing records of a report or a table a run supersedes. A report record is
 * identified by its mask's canonical path. Table rows belong to the report record that holds their
 * hash, and without one to the input that they name. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "outcome.h"

/* These two fill the indices of `list->old`, and drop the records that its journal supersedes.
 * `report` may be NULL. */
void index_report(listing *list);
void index_table(listing *list, const listing *report);

/* The latest record of the task's mask in its report, or NULL. Thread-safe. */
const piece *find_mask_record(const task *planned);

/* Call once the lines and rows of `result` have been added to the task's listings. */
void drop_superseded_records(const task *planned, const outcome *result);

#endif
