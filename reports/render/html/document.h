// The page as a file: its frame, its script and its data. The data is a small JSON index and many
// blocks, which the script opens only when a view needs them. A block is JSON, a NUL and then any
// binary body, deflated together and written in base64. page/types.js describes the JSON.
#ifndef HT_RENDER_HTML_DOCUMENT_H
#define HT_RENDER_HTML_DOCUMENT_H

#include "base/bytes.h"
#include "base/json.h"
#include "format/read/reader.h"
#include "panels/voice.h"

typedef struct ht_document {
    FILE *out;
    uint32_t block_count;
    // What the blocks so far have cost, in bytes of the file. One that packs unusually well counts
    // for more, since it took as long to make as any other.
    size_t cost;
} ht_document;

// JSON that is being gathered in memory. It must not move once it is open.
typedef struct ht_draft {
    ht_json json;
    char *text;
    size_t size;
} ht_draft;

// Starts the draft's outermost object.
ht_json *ht_draft_open(ht_draft *draft);
void ht_draft_discard(ht_draft *draft);

ht_document ht_document_begin(FILE *out, const char *title);
// These two end the draft's object and free it. The first yields the block's number; `body` may
// be NULL.
uint32_t ht_document_block(ht_document *document, ht_draft *head, const ht_buffer *body);
void ht_document_end(ht_document *document, ht_draft *index);

// Unique in the page. `side` tells the two traces of a diff apart, and is otherwise empty.
ht_figure ht_launch_key(const char *side, const ht_traced_launch *launch);

// Text from the trace, with its control characters made visible. NULL is null.
void ht_put_text(ht_json *json, const char *key, const char *text);
// HT_NONE is null.
void ht_put_index(ht_json *json, const char *key, uint32_t index);
void ht_put_shares(ht_json *json, const char *key, ht_shares shares);

#endif
