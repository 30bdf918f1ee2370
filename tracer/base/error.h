// An error is a sentence for the user: the input, the cause and the fix.
#ifndef HT_BASE_ERROR_H
#define HT_BASE_ERROR_H

#include <stdbool.h>

typedef struct ht_error {
    char message[1024];
} ht_error;

// Sets the message (error may be NULL).
void ht_error_set(ht_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// For `return HT_FAIL(error, ...)` in a function that returns true on success.
#define HT_FAIL(...) (ht_error_set(__VA_ARGS__), false)

#endif
