#include "format/site_sass.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *mark;
    uint32_t flag;
} MARKS[] = {
    {"LDGDEPBAR", HT_SITE_COMMITS_LOADS}, {"OPTOUT", HT_SITE_NOT_COUNTABLE},
    {"A0TX", HT_SITE_NOT_COUNTABLE},      {"A0T1", HT_SITE_NOT_COUNTABLE},
    {"ARRIVES", HT_SITE_NOT_COUNTABLE},
};

static const char *second_operand(const char *sass) {
    const char *comma = strchr(sass, ',');
    return comma ? comma + 1 + strspn(comma + 1, " ") : "";
}

// "HGMMA.64x256x16.F32.BF16" is "m64n256k16 bf16".
static void read_shape(ht_site *site, const char *mnemonic) {
    const char *m = mnemonic + strcspn(mnemonic, "0123456789"), *n = strchr(m, 'x');
    const char *k = n ? strchr(n + 1, 'x') : NULL, *type = strrchr(mnemonic, '.');
    if (!k || !type || type < k) {
        snprintf(site->shape, sizeof site->shape, "%s", mnemonic);
        return;
    }
    site->mma_n = (uint32_t)strtoul(n + 1, NULL, 10);
    site->mma_k = (uint32_t)strtoul(k + 1, NULL, 10);
    if (!site->shared_bytes) // the first release did not count them
        site->shared_bytes =
            site->mma_count * ht_wgmma_shared_bytes(site->mma_n, strstr(mnemonic, ".SP"),
                                                    site->flags & HT_SITE_A_IN_REGISTERS);
    bool only_accumulator = type == strchr(k, '.'); // fp16 inputs go unnamed
    snprintf(site->shape, sizeof site->shape, "m%.*sn%.*sk%.*s %s%s", (int)(n - m), m,
             (int)(k - n - 1), n + 1, (int)strcspn(k + 1, "."), k + 1,
             only_accumulator ? "f16" : type + 1, strstr(mnemonic, ".SP") ? " sparse" : "");
    for (char *letter = site->shape; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

// The first whose mark is in the mnemonic. Inputs of half precision go unnamed.
static const struct {
    const char *mark, *type;
    uint32_t bits;
} MMA_TYPES[] = {
    {"DMMA", "f64", 64}, {"BMMA", "b1", 1}, {".TF32", "tf32", 32}, {".BF16", "bf16", 16},
    {"HMMA", "f16", 16}, {".S8", "s8", 8},  {".U8", "u8", 8},
};

bool ht_mma_shape_read(const char *mnemonic, ht_mma_shape *shape) {
    size_t type = 0;
    while (type < HT_COUNT(MMA_TYPES) && !strstr(mnemonic, MMA_TYPES[type].mark))
        type++;
    const char *size = mnemonic + strcspn(mnemonic, "0123456789");
    bool is_tall = strncmp(size, "16", 2) == 0;
    if (type == HT_COUNT(MMA_TYPES) || !(is_tall || *size == '8'))
        return false;
    const char *n = size + 1 + is_tall;
    n += *n == 'x';
    if (*n != '8')
        return false;
    *shape = (ht_mma_shape){is_tall ? 16 : 8,
                            8,
                            (uint32_t)strtoul(n + 1 + (n[1] == 'x'), NULL, 10),
                            MMA_TYPES[type].bits,
                            MMA_TYPES[type].type,
                            strstr(mnemonic, ".SP")};
    return shape->k && shape->k <= 256;
}

// "HMMA.16816.F32.BF16" is "m16n8k16 bf16", and "DMMA.16x8x4" is "m16n8k4 f64".
static void read_mma_shape(ht_site *site, const char *mnemonic) {
    ht_mma_shape shape;
    if (!ht_mma_shape_read(mnemonic, &shape)) {
        snprintf(site->shape, sizeof site->shape, "%s", mnemonic);
        return;
    }
    site->mma_n = shape.n;
    site->mma_k = shape.k;
    site->short_of_peak = 1 - (float)ht_mma_peak_cycles(&shape) / (float)ht_mma_cycles(&shape);
    snprintf(site->shape, sizeof site->shape, "m%un%uk%u %s%s", shape.m, shape.n, shape.k,
             shape.type, shape.is_sparse ? " sparse" : "");
}

void ht_site_read_sass(ht_site *site) {
    const char *sass = site->sass ? site->sass : "", *second = second_operand(sass);
    for (size_t i = 0; i < HT_COUNT(MARKS); i++)
        site->flags |= strstr(sass, MARKS[i].mark) ? MARKS[i].flag : 0;
    if (site->kind != HT_SITE_COPY_COMMIT)
        site->flags &= ~HT_SITE_COMMITS_LOADS;
    switch (site->kind) {
    case HT_SITE_WGMMA_COMMIT: // "HGMMA R24, R4, gdesc[UR8], R24" or "HGMMA R24, gdesc[UR8], R24"
    case HT_SITE_WGMMA_ISSUE:
        site->flags |= *second == 'R' ? HT_SITE_A_IN_REGISTERS : 0;
        site->flags |= strncmp(second, "gdesc", strlen("gdesc")) == 0 ? HT_SITE_A_IN_SHARED : 0;
        if (site->label)
            read_shape(site, site->label);
        break;
    case HT_SITE_MMA_RUN:
        if (site->label)
            read_mma_shape(site, site->label);
        break;
    case HT_SITE_BARRIER_SYNC: // "BAR.SYNC 0x1, 0x100"; a reduction has a predicate there
    case HT_SITE_BARRIER_ARRIVE:
        site->threads =
            *second == 'R' || *second == 'U' ? HT_NO_ARGUMENT : (uint32_t)strtoul(second, NULL, 0);
        break;
    default: break;
    }
}
