/* Headers have decimal points, whatever the application's locale. These affect one thread. */
#ifndef SEG_C_LOCALE_H
#define SEG_C_LOCALE_H

#include <locale.h>

static inline locale_t seg_enter_c_locale() {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void seg_leave_c_locale(locale_t before) {
    const locale_t ours = uselocale(before);
    if (ours != before)
        freelocale(ours);
}

#endif
