/* Counts allocations of any kind, and fails one of them. */
#ifndef LEDGER_H
#define LEDGER_H

#include "support.h"

typedef struct ledger {
    int calls;
    int fail_at; /* counted from 1; 0: none */
    int live;
    size_t last_bytes;
} ledger;

/* Notes a request, and says whether to grant it. */
static inline bool grants(ledger *book, size_t bytes) {
    if (++book->calls == book->fail_at)
        return false;
    book->live++;
    book->last_bytes = bytes;
    return true;
}

static inline bool has_failed(const ledger *book) {
    return book->calls >= book->fail_at;
}

/* Its host memory is counted, and is not zero at first. */
seg_status create_counted(ledger *book, seg_context **context);

/* Runs each of the library's kinds of call with each allocation failing in turn. */
void fail_each_allocation(ledger *book, int least_allocations);

#endif
