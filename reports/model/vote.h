// The majority of a stream of values, if it has one.
#ifndef HT_MODEL_VOTE_H
#define HT_MODEL_VOTE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct ht_vote {
    uint32_t value, lead, count;
} ht_vote;

static inline void ht_vote_cast(ht_vote *poll, uint32_t value) {
    if (!poll->lead)
        poll->value = value;
    poll->lead += poll->value == value ? 1 : -1;
    poll->count++;
}

// At least three in four agree.
static inline bool ht_vote_is_clear(const ht_vote *poll) {
    return poll->count && poll->lead * 2 >= poll->count;
}

#endif
