// Reads the text that nvdisasm prints.
#ifndef HT_PATCH_SASS_LISTING_H
#define HT_PATCH_SASS_LISTING_H

#include "patch/sass/program.h"

// Takes the instructions of `section`, or of the whole listing if that is NULL, and pairs them
// with their words in `code`. Fails unless the listing covers every word.
bool ht_listing_parse(const char *text, size_t text_size, const char *section, const uint8_t *code,
                      size_t code_size, ht_arena *arena, ht_program *program, ht_error *error);

#endif
