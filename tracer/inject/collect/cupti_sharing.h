// Lets the program use CUPTI too, as torch.profiler does.
//
// CUPTI takes one subscriber and one consumer of activity records. We stay the subscriber, and pass
// on the callbacks that the program asks for. The activity records we hand over for as long as the
// program collects them; meanwhile nothing is traced, so that its profile shows its own kernels.
#ifndef HT_INJECT_COLLECT_CUPTI_SHARING_H
#define HT_INJECT_COLLECT_CUPTI_SHARING_H

#include "inject/host/cuda_api.h"

// `is_our_callback` says which callbacks must stay on, whatever the program does.
void ht_cupti_sharing_start(CUpti_SubscriberHandle ours,
                            bool (*is_our_callback)(CUpti_CallbackDomain domain,
                                                    CUpti_CallbackId id));

void ht_cupti_sharing_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

// Notes what has been missed, if the program is collecting now.
void ht_cupti_sharing_note_gap(void);
// Starts our activity records for a new block, unless the program is collecting.
void ht_cupti_sharing_resume(void);

#endif
