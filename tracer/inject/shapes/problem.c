#include "inject/shapes/problem.h"

#include <string.h>

#include "format/kin.h"
#include "inject/device/arguments.h"

// These stand in for values. Both are arbitrary numbers, so no word is left as either.
static const uint32_t ADDRESS = 0x9d7e3a51, ARBITRARY = 0x9d7e3a53;

enum {
    SLOT_BYTES = sizeof(uint64_t),
    MAP_BYTES = (1 + HT_MAP_WORDS) * SLOT_BYTES,
    SMALL = 1 << 24,
    LARGEST_SIZE = 1 << 29, // floats lie above
};

static uint64_t mask_of(const ht_parameter_reads *reads, uint32_t offset, uint32_t size) {
    uint64_t mask = 0;
    for (uint32_t byte = 0; byte < size; byte++)
        mask |= ht_parameter_is_read(reads, offset + byte) ? UINT64_C(0xff) << 8 * byte : 0;
    return mask;
}

static bool is_map(const uint8_t *bytes, uint32_t offset) {
    ht_tensor tensor = {.parameter = offset + 1};
    memcpy(&tensor.address, bytes, sizeof tensor.address);
    memcpy(tensor.words, bytes + sizeof tensor.address, sizeof tensor.words);
    return ht_is_address(tensor.address) && ht_looks_like_map(tensor);
}

static void add_slots(ht_buffer *slots, uint32_t index, ht_parameter parameter,
                      const ht_parameter_reads *reads, const uint8_t *bytes) {
    uint32_t map_end = 0;
    for (uint32_t at = 0; at < HT_MIN(parameter.size, UINT16_MAX); at += SLOT_BYTES) {
        uint32_t size = HT_MIN(parameter.size - at, SLOT_BYTES), offset = parameter.offset + at;
        ht_problem_slot slot = {at < map_end ? UINT64_MAX : mask_of(reads, offset, size),
                                (uint16_t)index, (uint16_t)at, (uint8_t)size,
                                .is_map = at < map_end};
        if (!slot.mask && reads->uses_maps && parameter.size - at >= MAP_BYTES &&
            is_map(bytes + at, offset))
            map_end = at + MAP_BYTES;
        if (slot.mask && slots->size / sizeof slot < HT_MOST_PROBLEM_WORDS / 2)
            ht_buffer_append(slots, &slot, sizeof slot);
    }
}

bool ht_problem_form_make(ht_problem_form *form, const ht_signature *signature,
                          const ht_parameter_reads *reads, const ht_request *first) {
    ht_buffer slots = {0};
    for (uint32_t i = 0; i < signature->count; i++)
        add_slots(&slots, i, signature->parameters[i], reads,
                  ht_request_argument(first, signature, i));
    form->slots = (ht_problem_slot *)slots.data;
    form->word_count = 2 * (uint32_t)(slots.size / sizeof(ht_problem_slot));
    return !slots.failed;
}

static bool is_small(uint32_t word) {
    return word + SMALL < 2 * SMALL;
}

// A large count is round, and so is a float that chooses a path, such as 1. Bytes of 0 or 1 are
// flags. What is left is a seed, a learning rate, or the multiplier that stands for a division.
static uint32_t essence(uint32_t word) {
    return is_small(word) | (word % 64 == 0) | !(word & 0xfefefefe) ? word : ARBITRARY;
}

// This runs for every launch, over hundreds of slots, most of them zero or small.
void ht_problem_read(const ht_problem_form *form, const ht_signature *signature,
                     const ht_request *request, uint32_t *words) {
    const ht_problem_slot *slot = form->slots, *end = slot + form->word_count / 2;
    const uint8_t *bytes = NULL;
    for (; slot < end; slot++, words += 2) {
        if (!bytes || slot->argument != slot[-1].argument)
            bytes = ht_request_argument(request, signature, slot->argument);
        uint64_t value = 0;
        if (slot->size == SLOT_BYTES)
            memcpy(&value, bytes + slot->offset, SLOT_BYTES);
        else
            memcpy(&value, bytes + slot->offset, slot->size);
        value &= slot->mask;
        uint32_t low = (uint32_t)value, high = value >> 32;
        bool is_address = high && !slot->is_map && slot->mask == UINT64_MAX && ht_is_address(value);
        words[0] = is_address ? ADDRESS : slot->is_map ? low : essence(low);
        words[1] = is_address ? ADDRESS : slot->is_map ? high : essence(high);
    }
}

bool ht_word_is_size(uint32_t word) {
    return word > 1 && word < LARGEST_SIZE;
}

static ht_likeness compare_words(const ht_problem_slot *slot, int half, uint32_t a, uint32_t b) {
    // An arbitrary number is round now and then.
    if (a == b || (a == ARBITRARY && !is_small(b)) || (b == ARBITRARY && !is_small(a)))
        return HT_SAME;
    if (slot->is_noise[half])
        return HT_SAME_BUT_NOISE;
    return ht_sizes_are_near(a, b) ? HT_NEAR : HT_UNLIKE;
}

ht_likeness ht_problems_compare(const ht_problem_form *form, const uint32_t *a, const uint32_t *b) {
    ht_likeness least = HT_SAME;
    for (uint32_t i = 0; i < form->word_count && least; i++) {
        ht_likeness word = compare_words(&form->slots[i / 2], (int)(i % 2), a[i], b[i]);
        least = HT_MIN(least, word);
    }
    return least;
}
