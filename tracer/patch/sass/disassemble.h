// Runs nvdisasm and reads its listing into a program, whose nodes are not yet connected.
#ifndef HT_PATCH_SASS_DISASSEMBLE_H
#define HT_PATCH_SASS_DISASSEMBLE_H

#include "patch/sass/program.h"

// With source lines, if the cubin has them.
bool ht_disassemble_kernel(const char *nvdisasm, const ht_cubin *cubin, const ht_symbol *kernel,
                           ht_arena *arena, ht_program *program, ht_error *error);
bool ht_disassemble_words(const char *nvdisasm, const ht_sass *words, uint32_t count,
                          ht_arena *arena, ht_program *program, ht_error *error);

#endif
