// Streams JSON to a file. Check ferror() at the end.
//
//     ht_json json = {.out = stdout, .line_depth = 2};
//     ht_json_object(&json, NULL);
//     ht_json_int(&json, "schema", 1);
//     ht_json_end(&json);
//
// `key` is NULL for the outermost value and for the elements of an array.
#ifndef HT_BASE_JSON_H
#define HT_BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct ht_json {
    FILE *out;
    unsigned line_depth; // members nested up to this deep get a line each; 0 is compact
    bool in_html;        // also escape <, > and &, so that the text can sit in a <script>
    // The writer's own state.
    unsigned depth; // at most 64
    uint64_t arrays;
    bool needs_comma;
} ht_json;

void ht_json_object(ht_json *json, const char *key);
void ht_json_array(ht_json *json, const char *key);
// Closes the innermost object or array. Closing the outermost also ends the line.
void ht_json_end(ht_json *json);

// NULL is null. Invalid UTF-8 becomes U+FFFD.
void ht_json_string(ht_json *json, const char *key, const char *text);
void ht_json_int(ht_json *json, const char *key, int64_t value);
void ht_json_uint(ht_json *json, const char *key, uint64_t value);
// NaN and infinities are null. The first keeps every digit; the second rounds.
void ht_json_number(ht_json *json, const char *key, double value);
void ht_json_rounded(ht_json *json, const char *key, double value, int decimals);
void ht_json_bool(ht_json *json, const char *key, bool value);
void ht_json_null(ht_json *json, const char *key);
// A value that is already JSON.
void ht_json_raw(ht_json *json, const char *key, const char *value);

#endif
