// learn-patterns FILE... > tracer/patch/patterns_seen.c
//
// Reads the Hopper code in cubins, programs and libraries, and prints the patterns that it holds.
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "cubin/fatbin.h"
#include "cubin/opcodes.h"
#include "patch/patterns.h"
#include "patch/sass/disassemble.h"

enum {
    BATCH_BYTES = 4 << 20, // nvdisasm is slow to start, and slow on a large input
};

typedef struct corpus {
    ht_patterns patterns;
    ht_buffer batch;
    size_t kernels, instructions;
} corpus;

static void check(bool ok, const ht_error *error) {
    if (!ok) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static void learn_batch(corpus *all) {
    ht_arena arena = {0};
    ht_program program;
    ht_error error;
    if (!all->batch.size)
        return;
    check(ht_disassemble_words(HT_NVDISASM, (const ht_sass *)all->batch.data,
                               (uint32_t)(all->batch.size / HT_INSTRUCTION_BYTES), &arena, &program,
                               &error),
          &error);
    ht_patterns_learn(&all->patterns, &program);
    all->instructions += program.count;
    all->batch.size = 0;
    ht_arena_free(&arena);
}

static void add_cubin(corpus *all, const ht_buffer *bytes, ht_arena *arena) {
    ht_cubin cubin;
    if (!ht_cubin_open(bytes->data, bytes->size, arena, &cubin, NULL) ||
        cubin.architecture != HT_HOPPER)
        return;
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        const ht_section *code = cubin.symbols[i].section;
        if (!ht_symbol_is_kernel(&cubin.symbols[i]))
            continue;
        ht_buffer_append(&all->batch, code->data, code->size);
        all->kernels++;
        if (all->batch.size >= BATCH_BYTES)
            learn_batch(all);
    }
}

static void add_file(corpus *all, const char *path) {
    ht_arena arena = {0};
    ht_buffer file = {0}, cubin = {0};
    ht_error error;
    size_t count;
    check(ht_file_read(path, &file, &error), &error);
    const ht_fatbin_image *images = ht_fatbin_images(file.data, file.size, &arena, &count);
    for (size_t i = 0; i < count; i++)
        if (images[i].is_cubin && ht_fatbin_unpack(&images[i], &cubin, NULL))
            add_cubin(all, &cubin, &arena);
    ht_buffer_free(&cubin);
    ht_buffer_free(&file);
    ht_arena_free(&arena);
}

static void print(const corpus *all) {
    static const char *const RELATIONS[HT_RELATION_COUNT] = {"READS", "IS_GUARDED", "REWRITES",
                                                             "OVERWRITES", "AWAITS"};
    static const char *const FILES[HT_FILE_COUNT] = {"NONE", "R", "UR", "P", "UP"};
    static const char *const PIPES[HT_PIPE_COUNT] = {"ANY",    "INTEGER", "COMPARE", "COUNTER",
                                                     "VOTE",   "MATH",    "UNIFORM", "UNIFORM_COPY",
                                                     "MEMORY", "CONTROL", "OTHER"};
    printf("// Written by tests/patch/learn_patterns.c, from %zu instructions of %zu kernels.\n"
           "#include \"patch/patterns.h\"\n\n"
           "const ht_patterns ht_patterns_seen = {\n",
           all->instructions, all->kernels);
    for (int relation = 0; relation < HT_RELATION_COUNT; relation++)
        for (int file = 0; file < HT_FILE_COUNT; file++)
            for (int pair = 0; pair < HT_PIPE_COUNT * HT_PIPE_COUNT; pair++) {
                int from = pair / HT_PIPE_COUNT, to = pair % HT_PIPE_COUNT;
                if (all->patterns.least[relation][file][from][to])
                    printf("    .least[HT_THEN_%s][HT_FILE_%s][HT_PIPE_%s][HT_PIPE_%s] = %u,\n",
                           RELATIONS[relation], FILES[file], PIPES[from], PIPES[to],
                           all->patterns.least[relation][file][from][to]);
            }
    puts("};");
}

int main(int count, char **words) {
    static corpus all;
    for (int i = 1; i < count; i++)
        add_file(&all, words[i]);
    learn_batch(&all);
    print(&all);
    ht_buffer_free(&all.batch);
    return !all.kernels;
}
