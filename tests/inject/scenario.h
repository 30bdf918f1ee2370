// Runs a function as the user's program: in a child, on the mock driver, with the library injected.
#ifndef HT_TESTS_SCENARIO_H
#define HT_TESTS_SCENARIO_H

#include "mock/mock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/settings.h"
#include "format/read/reader.h"

enum {
    CTAS = 6,
    WARPS = 2, // of each
    STEPS = 100,
};

// In the program.
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define CALL(call) REQUIRE((call) == 0)

const mock_code *scenario_code(int variant);
CUmodule scenario_module(int variant);
CUfunction scenario_function(CUmodule module, const char *name);
CUstream scenario_stream(void);
void scenario_launch(CUfunction function, mock_job *job, int steps, CUstream stream);
void scenario_hold_patcher(bool held);
// Launches kernel "first" of a new module `count` times, and waits.
void scenario_repeat(int count);
// Launches "first" 30 times, "second" and "plain" once each, and waits.
void scenario_typical(void);

typedef struct outcome {
    int status; // from wait
    ht_trace *trace;
    const ht_activity *activities;
    size_t activity_count;
    int patches; // how often the patcher ran
} outcome;

// In the test. The variables are NAME=VALUE strings, up to a NULL. The outcome lasts until the
// next run. The runs of one test share a patch cache.
const outcome *scenario_run_to_any_end(void (*program)(void), const char *const *variables);
const outcome *scenario_check_normal(const outcome *result);
#define RUN_TO_ANY_END(program, ...)                                                               \
    scenario_run_to_any_end(program, (const char *[]){__VA_ARGS__, NULL})
#define RUN(...) scenario_check_normal(RUN_TO_ANY_END(__VA_ARGS__))

const char *scenario_cache(void);
int scenario_set_up(void **state);
int scenario_tear_down(void **state);
#define SCENARIO(test) cmocka_unit_test_setup_teardown(test, scenario_set_up, scenario_tear_down)
#define TEST(name) static void name(__attribute__((unused)) void **state)

// The ordinals of a kernel's traced launches, such as "0 2 7".
const char *traced(const outcome *result, const char *kernel);
// The kernel's shape whose second argument is `steps`. It must have one.
const ht_shape *shape_of(const outcome *result, const char *kernel, uint32_t steps);
// How many notes of that kind contain `words`.
int notes(const outcome *result, ht_note_kind kind, const char *words);

#endif
