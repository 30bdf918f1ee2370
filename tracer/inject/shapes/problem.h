// What a launch's arguments say of the work that it does, as a list of words that can be compared.
//
// Only bytes that the kernel's code reads count, and the shapes in its tensor maps. Among those,
// one address is as good as another, and so is one arbitrary number, such as a seed.
#ifndef HT_INJECT_SHAPES_PROBLEM_H
#define HT_INJECT_SHAPES_PROBLEM_H

#include "cubin/parameter_reads.h"
#include "inject/device/request.h"

enum {
    HT_MOST_PROBLEM_WORDS = 512,
};

// Up to eight bytes of one argument, which give two words.
typedef struct ht_problem_slot {
    uint64_t mask;
    uint16_t argument, offset; // within that
    uint8_t size;
    bool is_map;
    bool is_noise[2]; // it has been seen to change with every launch
} ht_problem_slot;

// Which words make up one kernel's problems.
typedef struct ht_problem_form {
    ht_problem_slot *slots;
    uint32_t word_count;
} ht_problem_form;

typedef enum ht_likeness {
    HT_UNLIKE,
    HT_NEAR,           // some sizes differ by a few percent
    HT_SAME_BUT_NOISE, // only words that are noise differ
    HT_SAME,
} ht_likeness;

// Tensor maps are told by their looks in `first`. Requests must be whole. Fails without memory.
bool ht_problem_form_make(ht_problem_form *form, const ht_signature *signature,
                          const ht_parameter_reads *reads, const ht_request *first);
void ht_problem_read(const ht_problem_form *form, const ht_signature *signature,
                     const ht_request *request, uint32_t *words);

ht_likeness ht_problems_compare(const ht_problem_form *form, const uint32_t *a, const uint32_t *b);
// Whether a word may be an extent or a count, and not a flag, a float or an address.
bool ht_word_is_size(uint32_t word);

#endif
