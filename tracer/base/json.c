#include "base/json.h"

#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool needs_escape(const ht_json *json, uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029 ||
           c == HT_REPLACEMENT_CHARACTER || (json->in_html && (c == '<' || c == '>' || c == '&'));
}

static void write_string(ht_json *json, const char *text) {
    putc('"', json->out);
    const char *unwritten = text;
    while (*text) {
        const char *start = text;
        uint32_t character = ht_utf8_next(&text);
        bool quoted = character == '"' || character == '\\';
        if (!quoted && !needs_escape(json, character))
            continue;
        fwrite(unwritten, 1, (size_t)(start - unwritten), json->out);
        fprintf(json->out, quoted ? "\\%c" : "\\u%04x", character);
        unwritten = text;
    }
    fputs(unwritten, json->out);
    putc('"', json->out);
}

static void start_line(ht_json *json) {
    fprintf(json->out, "\n%*s", (int)(2 * json->depth), "");
}

static void start_value(ht_json *json, const char *key) {
    if (json->needs_comma)
        putc(',', json->out);
    if (json->depth && json->depth <= json->line_depth)
        start_line(json);
    else if (json->needs_comma && json->line_depth)
        putc(' ', json->out);
    if (key) {
        write_string(json, key);
        fputs(json->line_depth ? ": " : ":", json->out);
    }
    json->needs_comma = json->depth > 0;
}

static void start_container(ht_json *json, const char *key, bool array) {
    start_value(json, key);
    putc(array ? '[' : '{', json->out);
    json->arrays = json->arrays << 1 | array;
    json->depth++;
    json->needs_comma = false;
}

void ht_json_object(ht_json *json, const char *key) {
    start_container(json, key, false);
}

void ht_json_array(ht_json *json, const char *key) {
    start_container(json, key, true);
}

void ht_json_end(ht_json *json) {
    if (json->depth-- <= json->line_depth && json->needs_comma)
        start_line(json);
    putc(json->arrays & 1 ? ']' : '}', json->out);
    json->arrays >>= 1;
    json->needs_comma = json->depth > 0;
    if (!json->depth)
        putc('\n', json->out);
}

void ht_json_raw(ht_json *json, const char *key, const char *value) {
    start_value(json, key);
    fputs(value, json->out);
}

void ht_json_null(ht_json *json, const char *key) {
    ht_json_raw(json, key, "null");
}

void ht_json_bool(ht_json *json, const char *key, bool value) {
    ht_json_raw(json, key, value ? "true" : "false");
}

void ht_json_string(ht_json *json, const char *key, const char *text) {
    start_value(json, key);
    if (text)
        write_string(json, text);
    else
        fputs("null", json->out);
}

void ht_json_int(ht_json *json, const char *key, int64_t value) {
    start_value(json, key);
    fprintf(json->out, "%" PRId64, value);
}

void ht_json_uint(ht_json *json, const char *key, uint64_t value) {
    start_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void ht_json_number(ht_json *json, const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.*g", DBL_DECIMAL_DIG, value);
    ht_json_raw(json, key, isfinite(value) ? text : "null");
}

void ht_json_rounded(ht_json *json, const char *key, double value, int decimals) {
    char text[48];
    int length = snprintf(text, sizeof text, "%.*f", decimals, value);
    if (!isfinite(value) || length >= (int)sizeof text) {
        ht_json_number(json, key, value);
        return;
    }
    while (decimals > 0 && text[length - 1] == '0' && text[length - 2] != '.')
        text[--length] = 0;
    bool negative_zero = text[0] == '-' && strtod(text, NULL) == 0;
    ht_json_raw(json, key, text + negative_zero);
}
