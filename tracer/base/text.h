// Users' text (names, paths, source lines) is any bytes. These keep it from acting on a terminal.
#ifndef HT_BASE_TEXT_H
#define HT_BASE_TEXT_H

#include "base/bytes.h"

#include <stdint.h>
#include <stdio.h>

enum {
    HT_REPLACEMENT_CHARACTER = 0xfffd,
};

// Decodes one character and steps past it; *text must not be at the NUL. A byte that starts no
// valid UTF-8 sequence gives HT_REPLACEMENT_CHARACTER.
uint32_t ht_utf8_next(const char **text);

// Appends valid UTF-8 on one line: a tab becomes a space, and other control characters, direction
// overrides and invalid bytes become escapes such as \x1b.
void ht_text_escape(ht_buffer *out, const char *text);
// The same as a string, for a "%s". Exits like ht_must.
const char *ht_text_printable(const char *text, ht_arena *arena);

// Writes "hopper-trace: MESSAGE\n" to standard error, in one piece, escaped like the above.
void ht_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
