#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

uint32_t ht_utf8_next(const char **text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return HT_REPLACEMENT_CHARACTER;
    int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return HT_REPLACEMENT_CHARACTER;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest[more] || character > 0x10ffff || surrogate)
        return HT_REPLACEMENT_CHARACTER;
    *text += more;
    return character;
}

static bool is_control(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

void ht_text_escape(ht_buffer *out, const char *text) {
    while (*text) {
        const char *start = text;
        uint32_t character = ht_utf8_next(&text);
        size_t length = (size_t)(text - start);
        char escape[16];
        if (character == '\t') {
            ht_buffer_append(out, " ", 1);
        } else if (is_control(character) || (length == 1 && character >= 0x80)) {
            int size = length == 1 ? snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*start)
                                   : snprintf(escape, sizeof escape, "\\u%04x", character);
            ht_buffer_append(out, escape, (size_t)size);
        } else {
            ht_buffer_append(out, start, length);
        }
    }
}

void ht_say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *message;
    int length = vasprintf(&message, format, args);
    va_end(args);
    if (length < 0)
        return;
    ht_buffer line = {0};
    ht_text_escape(&line, "hopper-trace: ");
    ht_text_escape(&line, message);
    ht_buffer_append(&line, "\n", 1);
    if (line.size)
        fwrite(line.data, 1, line.size, stderr);
    ht_buffer_free(&line);
    free(message);
}
