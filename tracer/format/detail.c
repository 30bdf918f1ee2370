#include <string.h>

#include "format/records.h"

static const char *const NAMES[HT_DETAIL_COUNT] = {
    [HT_DETAIL_PIPELINE] = "pipeline",
    [HT_DETAIL_FULL] = "full",
    [HT_DETAIL_OUTLINE] = "outline",
};

const char *ht_detail_name(ht_detail detail) {
    return NAMES[detail];
}

bool ht_detail_parse(const char *name, ht_detail *detail) {
    for (ht_detail each = 0; name && each < HT_DETAIL_COUNT; each++)
        if (strcmp(name, NAMES[each]) == 0) {
            *detail = each;
            return true;
        }
    return false;
}
