#include "render/html/document.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"

// Made from page/ by embed.cmake.
extern const unsigned char ht_page_script[], ht_page_style[], ht_page_script_sha256[32];

enum {
    DEFLATE_LEVEL = 2, // higher levels take much longer and save little
    USUAL_PACKING = 5,
};

ht_json *ht_draft_open(ht_draft *draft) {
    *draft = (ht_draft){.json.in_html = true};
    draft->json.out = ht_must(open_memstream(&draft->text, &draft->size));
    ht_json_object(&draft->json, NULL);
    return &draft->json;
}

static void close_draft(ht_draft *draft) {
    ht_json_end(&draft->json);
    bool failed = ferror(draft->json.out);
    failed |= fclose(draft->json.out) != 0;
    ht_must(failed ? NULL : draft->text);
}

void ht_draft_discard(ht_draft *draft) {
    fclose(draft->json.out);
    free(draft->text);
}

static size_t write_base64(FILE *out, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = HT_MIN(size - at, 3U);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
    return (size + 2) / 3 * 4;
}

static void write_title(FILE *out, const char *title) {
    ht_arena arena = {0};
    fputs("<title>", out);
    for (const char *at = ht_text_printable(title, &arena); *at; at++) {
        if (strchr("<>&", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    fputs(" - hopper-trace</title>\n", out);
    ht_arena_free(&arena);
}

// The policy lets only our own script run and nothing be fetched, whatever the trace holds.
ht_document ht_document_begin(FILE *out, const char *title) {
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; img-src data:; script-src 'sha256-",
          out);
    write_base64(out, ht_page_script_sha256, sizeof ht_page_script_sha256);
    fputs("'\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          out);
    write_title(out, title);
    fprintf(out, "<style>%s</style>\n", (const char *)ht_page_style);
    fputs("<body aria-busy=\"true\">\n<header id=\"top\"></header>\n<div id=\"summary\"></div>\n"
          "<main id=\"stage\"><p class=\"empty\">Loading. If this stays, scripts are turned off "
          "or the file is cut short. <code>hopper-trace report</code> also writes text and SVG."
          "</p></main>\n"
          "<aside id=\"side\"><div id=\"findings\"></div><div id=\"details\"></div></aside>\n"
          "<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n<dialog id=\"help\"></dialog>\n",
          out);
    return (ht_document){.out = out};
}

uint32_t ht_document_block(ht_document *document, ht_draft *head, const ht_buffer *body) {
    close_draft(head);
    ht_buffer plain = {0};
    ht_buffer_append(&plain, head->text, head->size + 1);
    if (body && body->size)
        ht_buffer_append(&plain, body->data, body->size);
    uLongf size = compressBound(plain.size);
    uint8_t *packed = ht_must(malloc(size));
    bool failed = plain.failed || (body && body->failed) ||
                  compress2(packed, &size, plain.data, plain.size, DEFLATE_LEVEL) != Z_OK;
    ht_must(failed ? NULL : packed);

    fprintf(document->out, "<script type=\"text/plain\" id=\"block-%u\">", document->block_count);
    size_t written = write_base64(document->out, packed, size);
    document->cost += HT_MAX(written, plain.size / USUAL_PACKING);
    fputs("</script>\n", document->out);
    free(packed);
    free(head->text);
    ht_buffer_free(&plain);
    return document->block_count++;
}

void ht_document_end(ht_document *document, ht_draft *index) {
    close_draft(index);
    fprintf(document->out, "<script type=\"application/json\" id=\"report\">%s</script>\n",
            index->text);
    fprintf(document->out, "<script type=\"module\">%s</script>\n", (const char *)ht_page_script);
    free(index->text);
}

ht_figure ht_launch_key(const char *side, const ht_traced_launch *launch) {
    ht_figure key;
    snprintf(key.text, sizeof key.text, "%s%u", side, launch->id);
    return key;
}

void ht_put_text(ht_json *json, const char *key, const char *text) {
    ht_arena arena = {0};
    ht_json_string(json, key, text ? ht_text_printable(text, &arena) : NULL);
    ht_arena_free(&arena);
}

void ht_put_index(ht_json *json, const char *key, uint32_t index) {
    if (index == HT_NONE)
        ht_json_null(json, key);
    else
        ht_json_uint(json, key, index);
}

void ht_put_shares(ht_json *json, const char *key, ht_shares shares) {
    ht_json_object(json, key);
    ht_json_string(json, "label", shares.label);
    ht_json_array(json, "parts");
    for (const ht_portion *share = shares.items; share < shares.items + shares.count; share++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "paint", share->paint);
        ht_json_rounded(json, "amount", share->amount, 4);
        ht_json_string(json, "text", share->text);
        if (share->length)
            ht_json_string(json, "length", share->length);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}
