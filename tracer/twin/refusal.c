#include "twin/refusal.h"

static const struct message {
    const char *before, *after; // the subject
} MESSAGES[HT_REFUSAL_KIND_COUNT] = {
    [HT_REFUSED_ARCHITECTURE] = {"it is compiled for ", ", not for Hopper (sm_90)"},
    [HT_REFUSED_UNLINKED] = {.before =
                                 "it is in relocatable device code that has not been linked yet"},
    [HT_REFUSED_OVERLAPPING_SECTIONS] = {.before = "the sections of its cubin overlap"},
    [HT_REFUSED_ABSOLUTE_JUMP] = {.before = "it jumps to an absolute address"},
    [HT_REFUSED_BRANCH_OUTSIDE] = {.before = "it branches out of its own code"},
    [HT_REFUSED_JUMP_TABLE] = {.before =
                                   "it has a jump table whose targets the cubin does not list"},
    [HT_REFUSED_DRIVER_CALL] = {"it calls the driver's ",
                                ", which may overwrite the probes' registers"},
    [HT_REFUSED_SEPARATE_PIPELINE] =
        {.before = "it may call a separately compiled function that has pipeline instructions; "
                   "build without -G, or let the function be inlined"},
    [HT_REFUSED_UNKNOWN_PARAMETERS] = {.before = "the cubin does not describe its parameters"},
    [HT_REFUSED_FULL_PARAMETERS] = {.before = "its parameters leave no room for one more"},
    [HT_REFUSED_TOO_MANY_SITES] = {.before = "it has more sites than a record can name"},
    [HT_REFUSED_EXIT_FORM] =
        {.before = "it has an EXIT on two conditions where no predicate is free to combine them"},
    [HT_REFUSED_UNIFORM_REGISTERS] =
        {.before = "it uses the uniform registers UR0 to UR3, which probes need"},
    [HT_REFUSED_SCOREBOARDS] = {.before = "it counts on every scoreboard"},
    [HT_REFUSED_STACK_VARIES] =
        {.before = "its stack pointer varies at a site (alloca, recursion, or a function with a "
                   "stack frame that is called at several depths)"},
    [HT_REFUSED_VARIABLE_NAME] = {.before = "its module has no unique name for the variable in "},
    [HT_REFUSED_RELOCATION] =
        {.before = "it refers to a variable in a way that the patcher does not know"},
    [HT_REFUSED_FUNCTION_ADDRESS] = {"it may take the address of ",
                                     ", which would be another in a patched copy"},
    [HT_REFUSED_TEXTURE_REFERENCE] = {"it uses the texture or surface reference ",
                                      ", which a patched copy cannot share; pass a texture object"},
    [HT_REFUSED_CONSTANT_ADDRESS] =
        {.before = "it takes the address of __constant__ data in a separately compiled function, "
                   "or in a way that the patcher does not know"},
    [HT_REFUSED_MODULE_ADDRESS] =
        {.before = "it reads where its own module is, which a patched copy cannot share"},
    [HT_REFUSED_HAZARD] =
        {.before = "its patch failed the hazard check, which is a bug in hopper-trace: "},
};

char *ht_refusal_message(ht_refusal refusal, ht_arena *arena) {
    const struct message *message = &MESSAGES[refusal.kind];
    return ht_arena_printf(arena, "%s%s%s", message->before, refusal.subject ? refusal.subject : "",
                           message->after ? message->after : "");
}
