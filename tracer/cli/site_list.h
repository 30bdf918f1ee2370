// The output of `inspect`, a kernel at a time.
#ifndef HT_CLI_SITE_LIST_H
#define HT_CLI_SITE_LIST_H

#include "base/json.h"
#include "format/kernel.h"

typedef struct ht_site_list {
    bool as_json;
    ht_json json;
    size_t count, traceable, warned;
} ht_site_list;

ht_site_list ht_site_list_begin(bool as_json);
// `refusal` is NULL for a kernel that can be traced.
void ht_site_list_add(ht_site_list *list, const ht_kernel *kernel, const char *short_name,
                      const char *refusal);
void ht_site_list_end(ht_site_list *list, size_t omitted);

#endif
