#include "summary/titles.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "summary/say.h"

enum {
    READABLE_BYTES = 48, // a name that is whole and no longer stays as it is
    LONGEST_IDENTIFIER = 128,
    DEEPEST = 8,
    MOST_ALIKE = 64, // each is held against all the others
    MOST_TELLING_WORDS = 8,
};

typedef struct word {
    const char *text;
    int length;
} word;

// A function or a template's argument. A lambda goes by the function or class that holds it.
typedef struct term {
    word name;
    const char *arguments; // just after its "<", or NULL
    const char *end;
    bool is_lambda;
} term;

static word word_at(const char *text) {
    int length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return (word){text, length};
}

static bool are_equal(word a, word b) {
    return a.length == b.length && !memcmp(a.text, b.text, (size_t)a.length);
}

static bool ends_with(word whole, const char *end) {
    int length = (int)strlen(end);
    return whole.length >= length && !memcmp(whole.text + whole.length - length, end, strlen(end));
}

static const char *past_brackets(const char *at) {
    int depth = 0;
    do {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        at++;
    } while (*at && depth > 0);
    return at;
}

static term read_term(const char *at) {
    term read = {.name = {at, 0}};
    for (bool is_named = false; *at && *at != ',' && *at != '>';) {
        word next = word_at(at);
        is_named |= *at == '{' || are_equal(next, word_at("operator")) ||
                    (*at == '(' && read.name.length && at[-1] != ':' && at[-1] != ' ');
        read.is_lambda |= !strncmp(at, "{lambda", strlen("{lambda"));
        if (!is_named && next.length && !are_equal(next, word_at("const")))
            read = (term){.name = next};
        if (!is_named && *at == '<')
            read.arguments = at + 1;
        at = strchr("<({", *at) ? past_brackets(at) : at + HT_MAX(next.length, 1);
    }
    read.end = at;
    return read;
}

// Returns false after the last. `at` starts as a term's `arguments`.
static bool next_argument(const char **at, term *argument) {
    if (!*at)
        return false;
    *argument = read_term(*at);
    *at = *argument->end == ',' ? argument->end + 1 : NULL;
    return true;
}

// A type does not say that it can be called, so this goes by C++'s habits of naming.
static bool is_work(const term *one) {
    word name = one->name;
    bool found = one->is_lambda || memmem(name.text, (size_t)name.length, "unctor", 6) ||
                 ends_with(name, "Op") || ends_with(name, "Ops") || ends_with(name, "_op");
    term argument;
    for (const char *at = one->arguments; !found && next_argument(&at, &argument);)
        found = argument.is_lambda;
    return found && name.length;
}

// Functors wrap one another, and the innermost does the work. With none, its length is 0.
static word work_of(const term *kernel) {
    word work = {"", 0};
    term argument;
    int depth = 0;
    for (const char *at = kernel->arguments; depth < DEEPEST && next_argument(&at, &argument);) {
        if (!is_work(&argument))
            continue;
        work = argument.name;
        at = argument.arguments;
        depth++;
    }
    return work;
}

typedef struct kernel_title {
    const char *symbol, *full, *title;
} kernel_title;

// NULL where the short name will do.
static const char *title_of(const char *full, const char *short_name, ht_arena *arena) {
    if (strlen(short_name) <= READABLE_BYTES && !strstr(short_name, "..."))
        return NULL;
    term kernel = read_term(full);
    word name = kernel.name, work = work_of(&kernel);
    if (!name.length || name.length > LONGEST_IDENTIFIER || work.length > LONGEST_IDENTIFIER)
        return NULL;
    if (work.length)
        return HT_SAY(arena, "%.*s" HT_TITLE_JOINT "%.*s", work.length, work.text, name.length,
                      name.text);
    if (!ends_with((word){short_name, (int)strlen(short_name)}, "..."))
        return NULL;
    if (kernel.arguments)
        return HT_SAY(arena, "%.*s<...>", name.length, name.text);
    return strlen(full) <= LONGEST_IDENTIFIER ? full : NULL;
}

// From the most telling to the least.
typedef enum word_kind {
    NAME,
    NUMBER,
    NAMESPACE,
    KIND_COUNT,
} word_kind;

static word next_word(const char *at, word_kind wanted) {
    for (word next; *at; at += HT_MAX(next.length, 1)) {
        next = word_at(at);
        word_kind kind = isdigit((unsigned char)*at) ? NUMBER
                         : at[next.length] == ':'    ? NAMESPACE
                                                     : NAME;
        if (next.length && kind == wanted)
            return next;
    }
    return (word){at, 0};
}

// Its length is 0 if `own` has nothing where they part.
static word parting_word(const char *own, const char *other) {
    for (word_kind kind = 0; kind < KIND_COUNT; kind++) {
        word a = next_word(own, kind), b = next_word(other, kind);
        while (a.length && are_equal(a, b)) {
            a = next_word(a.text + a.length, kind);
            b = next_word(b.text + b.length, kind);
        }
        if (a.length || b.length)
            return a;
    }
    return (word){own, 0};
}

static int by_place(const void *left, const void *right) {
    const word *a = left, *b = right;
    return (a->text > b->text) - (a->text < b->text);
}

static const char *told_apart(const kernel_title *alike, size_t count, size_t own,
                              ht_arena *arena) {
    if (count > MOST_ALIKE)
        return HT_SAY(arena, "%s [#%zu]", alike[own].title, own + 1);
    word words[MOST_ALIKE];
    for (size_t i = 0; i < count; i++)
        words[i] = parting_word(alike[own].full, alike[i].full);
    qsort(words, count, sizeof *words, by_place);
    const char *list = "";
    for (size_t i = 0, listed = 0; i < count && listed < MOST_TELLING_WORDS; i++)
        if (words[i].length && (!i || words[i].text != words[i - 1].text || !words[i - 1].length))
            list = HT_SAY(arena, "%s%s%.*s", list, listed++ ? ", " : "",
                          HT_MIN(words[i].length, READABLE_BYTES), words[i].text);
    return *list ? HT_SAY(arena, "%s [%s]", alike[own].title, list) : alike[own].title;
}

static int by_symbol(const void *left, const void *right) {
    return strcmp(((const kernel_title *)left)->symbol, ((const kernel_title *)right)->symbol);
}

static int by_title(const void *left, const void *right) {
    int order = strcmp(((const kernel_title *)left)->title, ((const kernel_title *)right)->title);
    return order ? order : by_symbol(left, right);
}

static void tell_all_apart(kernel_title *list, size_t count, ht_arena *scratch, ht_arena *arena) {
    qsort(list, count, sizeof *list, by_title);
    const char **told = HT_NEW(scratch, const char *, count + 1);
    for (size_t first = 0, past = 0; first < count; first = past) {
        while (past < count && !strcmp(list[past].title, list[first].title))
            past++;
        for (size_t i = first; i < past; i++)
            told[i] = told_apart(list + first, past - first, i - first, arena);
    }
    for (size_t i = 0; i < count; i++)
        list[i].title = told[i];
    qsort(list, count, sizeof *list, by_symbol);
}

void ht_titles_of(const char *const *symbols, size_t count, ht_arena *arena, const char **titles) {
    ht_names_short(symbols, count, arena, titles);
    ht_arena scratch = {0};
    kernel_title *all = HT_NEW(&scratch, kernel_title, count + 1);
    kernel_title *changed = HT_NEW(&scratch, kernel_title, count + 1);
    size_t changed_count = 0;
    for (size_t i = 0; i < count; i++)
        all[i].symbol = symbols[i];
    qsort(all, count, sizeof *all, by_symbol);
    for (kernel_title *one = all; one < all + count; one++) {
        if (one > all && !by_symbol(one, one - 1))
            continue;
        one->full = ht_name_demangle(one->symbol, &scratch);
        const char *title = title_of(one->full, ht_name_short(one->symbol, &scratch), &scratch);
        if (title)
            changed[changed_count++] =
                (kernel_title){one->symbol, one->full, HT_SAY(arena, "%s", title)};
    }
    tell_all_apart(changed, changed_count, &scratch, arena);
    for (size_t i = 0; i < count; i++) {
        const kernel_title *found = bsearch(&(kernel_title){.symbol = symbols[i]}, changed,
                                            changed_count, sizeof *changed, by_symbol);
        titles[i] = found ? found->title : titles[i];
    }
    ht_arena_free(&scratch);
}
