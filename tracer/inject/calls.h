// The driver calls of the program's that the library watches, and what each means to it.
#ifndef HT_INJECT_CALLS_H
#define HT_INJECT_CALLS_H

#include "inject/host/cuda_api.h"

enum {
    HT_DRIVER_CALLS = 1024, // their ids are below this
};

// Once, before the others.
void ht_calls_choose(void);
bool ht_calls_are_watching(CUpti_CallbackId id);
void ht_calls_handle(CUpti_CallbackId id, const CUpti_CallbackData *data);

#endif
