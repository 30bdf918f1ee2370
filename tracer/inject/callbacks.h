// Subscribes to CUPTI, and sends each callback to the part of the library that it concerns.
#ifndef HT_INJECT_CALLBACKS_H
#define HT_INJECT_CALLBACKS_H

#include "inject/host/cuda_api.h"

bool ht_callbacks_subscribe(ht_error *error);

#endif
