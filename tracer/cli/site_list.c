#include "cli/site_list.h"

#include "base/text.h"
#include "format/warnings.h"

#include <string.h>

static const struct {
    uint32_t flag;
    const char *name;
} flag_names[] = {
    {HT_SITE_IN_LOOP, "in_loop"},       {HT_SITE_MULTICAST, "multicast"},
    {HT_SITE_EXPECTS_TX, "expects_tx"}, {HT_SITE_REMOTE, "remote"},
    {HT_SITE_SERIALIZED, "serialized"},
};

static void add_json_site(ht_json *json, const ht_site *site, const char *source) {
    ht_json_object(json, NULL);
    ht_json_uint(json, "offset", site->offset);
    ht_json_string(json, "kind", ht_site_kind_name(site->kind));
    ht_json_string(json, "source", source);
    ht_json_bool(json, "probed", site->flags & HT_SITE_PROBED);
    ht_json_array(json, "flags");
    for (size_t i = 0; i < HT_COUNT(flag_names); i++)
        if (site->flags & flag_names[i].flag)
            ht_json_string(json, NULL, flag_names[i].name);
    ht_json_end(json);
    ht_json_string(json, "label", site->label);
    ht_json_string(json, "sass", site->sass);
    ht_json_end(json);
}

static void add_json(ht_json *json, const ht_kernel *kernel, const char *short_name,
                     const char *refusal, ht_arena *arena) {
    ht_json_object(json, NULL);
    ht_json_string(json, "name", kernel->name);
    ht_json_string(json, "short_name", short_name);
    ht_json_bool(json, "traceable", !refusal);
    ht_json_string(json, "reason", refusal);
    ht_json_array(json, "warnings");
    for (uint32_t i = 0; i < kernel->warning_count; i++) {
        ht_json_object(json, NULL);
        ht_warning_put_fields(json, kernel, &kernel->warnings[i], arena);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "sites");
    for (const ht_site *site = kernel->sites; site != kernel->sites + kernel->site_count; site++)
        add_json_site(json, site, ht_site_source(kernel, site, arena));
    ht_json_end(json);
    ht_json_end(json);
}

static const char *describe_site(const ht_site *site, bool traceable, ht_arena *arena) {
    const char *text = "";
    if (site->label)
        text = site->mma_count ? ht_arena_printf(arena, "  %u x %s", site->mma_count, site->label)
                               : ht_arena_printf(arena, "  %s", site->label);
    for (size_t i = 0; i < HT_COUNT(flag_names) && text; i++)
        if (site->flags & flag_names[i].flag)
            text = ht_arena_printf(arena, "%s  %s", text, flag_names[i].name);
    bool skipped = traceable && !(site->flags & HT_SITE_PROBED) && site->kind != HT_SITE_EXIT;
    return ht_must(ht_arena_printf(arena, "%s%s", text ? text : "", skipped ? "  not probed" : ""));
}

static void add_text_sites(const ht_kernel *kernel, bool traceable, ht_arena *arena) {
    const char **sources = HT_NEW(arena, const char *, kernel->site_count);
    int width = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const char *source = ht_site_source(kernel, &kernel->sites[i], arena);
        sources[i] = source ? ht_must(ht_arena_printf(arena, "  %s", source)) : "";
        width = HT_MAX(width, (int)strlen(sources[i]));
    }
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        char *line = ht_must(ht_arena_printf(arena, "  0x%05x  %-15s%-*s%s", site->offset,
                                             ht_site_kind_name(site->kind), width, sources[i],
                                             describe_site(site, traceable, arena)));
        for (size_t end = strlen(line); line[end - 1] == ' ';)
            line[--end] = 0;
        puts(ht_text_printable(line, arena));
    }
    if (kernel->site_count && !width)
        puts("  (compile with -lineinfo to see source lines)");
}

// As a compiler words them, for editors and CI logs.
static void add_text_warning(const ht_kernel *kernel, const ht_warning *warning, ht_arena *arena) {
    const char *source = ht_place_name(kernel, warning->at, arena);
    printf("  %s: warning: %s [%s]\n    %s\n", ht_text_printable(source, arena),
           ht_text_printable(warning->text, arena), ht_warning_kind_name(warning->kind),
           ht_text_printable(warning->advice, arena));
}

static void add_text(const ht_kernel *kernel, const char *short_name, const char *refusal,
                     ht_arena *arena) {
    bool mangled = strncmp(kernel->name, "_Z", 2) == 0;
    puts(ht_text_printable(mangled ? short_name : kernel->name, arena));
    if (refusal)
        printf("  not traceable: %s\n", ht_text_printable(refusal, arena));
    else
        printf("  traceable; %u registers, %u bytes of stack, %u spill instructions\n",
               kernel->registers, kernel->stack_bytes, kernel->spill_instructions);
    add_text_sites(kernel, !refusal, arena);
    for (uint32_t i = 0; i < kernel->warning_count; i++)
        add_text_warning(kernel, &kernel->warnings[i], arena);
    putchar('\n');
}

ht_site_list ht_site_list_begin(bool as_json) {
    ht_site_list list = {.as_json = as_json, .json = {.out = stdout, .line_depth = 4}};
    if (as_json) {
        ht_json_object(&list.json, NULL);
        ht_json_int(&list.json, "schema", 1);
        ht_json_array(&list.json, "kernels");
    }
    return list;
}

void ht_site_list_add(ht_site_list *list, const ht_kernel *kernel, const char *short_name,
                      const char *refusal) {
    ht_arena arena = {0};
    if (list->as_json)
        add_json(&list->json, kernel, short_name, refusal, &arena);
    else
        add_text(kernel, short_name, refusal, &arena);
    list->count++;
    list->traceable += !refusal;
    list->warned += kernel->warning_count > 0;
    ht_arena_free(&arena);
}

void ht_site_list_end(ht_site_list *list, size_t omitted) {
    if (list->as_json) {
        ht_json_end(&list->json);
        ht_json_uint(&list->json, "omitted_kernels", omitted);
        ht_json_end(&list->json);
        return;
    }
    printf("%zu of %zu kernel%s can be traced.\n", list->traceable, list->count,
           list->count == 1 ? "" : "s");
    if (list->warned)
        printf("%zu kernel%s warnings.\n", list->warned, list->warned == 1 ? " has" : "s have");
    if (omitted)
        printf("%zu more use neither TMA nor WGMMA; name them with -k to see them.\n", omitted);
}
