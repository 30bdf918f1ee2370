#include "command/endings.h"

#include "base/arena.h"
#include "command/values.h"

#include <string.h>

static const ht_file_ending ENDINGS[] = {
    {"text", "txt text", false},
    {"json", "json", false},
    {"html", "html htm", false},
    {"svg", "svg", false},
    {"csv", "csv", false},
    {"perfetto", "pftrace perfetto perfetto-trace", true},
    {"png", "png", true},
    {"a trace", "htrace", true},
    {"a picture", "jpg jpeg gif webp bmp tif tiff eps", true},
    {"a document", "pdf doc docx ppt pptx xls xlsx ods", true},
    {"a compressed file", "gz zip zst xz bz2 tar tgz svgz", true},
    {"a database", "sqlite db parquet nsys-rep ncu-rep", true},
    {"another format", "xml yaml yml toml tsv jsonl ipynb", false},
};

const ht_file_ending *ht_file_ending_of(const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < HT_COUNT(ENDINGS); i++)
        if (ht_value_choice(dot + 1, ENDINGS[i].endings) >= 0)
            return &ENDINGS[i];
    return NULL;
}
