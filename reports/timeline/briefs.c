#include "timeline/briefs.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "summary/titles.h"

enum {
    LONGEST_NAME = 1024,
    MOST_NAMES = 4096,  // each is held against all the others
    LEAST_SKIPPED = 4,  // bytes; "…" would save little on fewer
    LEAST_OWN_NAME = 12 // bytes; a shorter one needs its namespace
};

// They could be said of any kernel.
static const char *const EMPTY_WORDS[] = {"kernel", "cuda",      "impl",
                                          "native", "generated", "enable"};

typedef struct word {
    size_t first, past;
} word;

typedef struct draft {
    const char *name;
    size_t length;
    int width;
    word words[LONGEST_NAME / 2];
    size_t word_count;
    bool kept[LONGEST_NAME / 2], parts[LONGEST_NAME / 2];
    char text[3 * LONGEST_NAME];
} draft;

// Bytes past ASCII count, so that no character is split.
static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte & 0x80;
}

static void split(draft *self) {
    for (size_t at = 0; at < self->length; at++) {
        size_t first = at;
        while (is_in_word(self->name[at]))
            at++;
        if (at > first)
            self->words[self->word_count++] = (word){first, at};
    }
}

// The word at that byte; or the next, or the last, if none is there.
static size_t word_at(const draft *self, size_t at) {
    size_t index = 0;
    while (index + 1 < self->word_count && self->words[index].past <= at)
        index++;
    return index;
}

static size_t length_of(const draft *self, size_t index) {
    return self->words[index].past - self->words[index].first;
}

static bool is_empty(const draft *self, size_t index) {
    if (!index && !strncmp(self->name, "device_", strlen("device_"))) // and not "host to device"
        return true;
    for (size_t i = 0; i < HT_COUNT(EMPTY_WORDS); i++)
        if (length_of(self, index) == strlen(EMPTY_WORDS[i]) &&
            !strncasecmp(self->name + self->words[index].first, EMPTY_WORDS[i],
                         length_of(self, index)))
            return true;
    return false;
}

static bool has_digit(const draft *self, size_t index) {
    return strcspn(self->name + self->words[index].first, "0123456789") < length_of(self, index);
}

// Writes the kept words into `text`, and returns its width.
static int spell(draft *self) {
    char *out = self->text;
    size_t past = 0;
    bool is_open = false; // words that say something follow
    for (size_t i = 0; i < self->word_count; i++) {
        is_open |= !is_empty(self, i);
        if (!self->kept[i])
            continue;
        size_t first = self->words[i].first;
        if (past && first - past >= LEAST_SKIPPED)
            out = stpcpy(out, "…");
        else if (past)
            first = past;
        past = self->words[i].past;
        out = mempcpy(out, self->name + first, past - first);
        is_open = false;
    }
    const char *rest = self->name + past;
    if (is_open && !strstr(self->name, HT_TITLE_JOINT))
        stpcpy(out, strlen(rest) <= LEAST_SKIPPED ? rest : "…");
    else
        *out = 0;
    int width = 0;
    for (const char *at = self->text; *at; at++)
        width += (*at & 0xc0) != 0x80;
    return width;
}

// Returns false if there is no room for it.
static bool try_word(draft *self, size_t index) {
    if (self->kept[index] || is_empty(self, index))
        return true;
    self->kept[index] = true;
    return self->kept[index] = spell(self) <= self->width;
}

// Where the name starts without its namespaces, if it can do without.
static size_t own_start(const char *name) {
    size_t end = strcspn(name, "<( "), start = end;
    while (start && name[start - 1] != ':')
        start--;
    return end - start >= LEAST_OWN_NAME ? start : 0;
}

// Returns the first such word, or `word_count`.
static size_t mark_parting_words(draft *self, size_t start, const char *const *names,
                                 size_t count) {
    const char *name = self->name;
    size_t first = self->word_count;
    for (size_t i = 0; i < count; i++) {
        size_t shared = 0;
        while (name[shared] && name[shared] == names[i][shared])
            shared++;
        bool is_kin = shared > start + LEAST_SKIPPED || (start && strstr(names[i], name + start));
        if (name[shared] == names[i][shared] || !is_kin || self->kept[word_at(self, shared)] ||
            is_empty(self, word_at(self, shared)))
            continue;
        self->parts[word_at(self, shared)] = true;
        first = HT_MIN(first, word_at(self, shared));
    }
    return first;
}

// The work says what it does. Of the rest, the last words are its types, which say more than the
// template that runs it.
static void keep_work(draft *self, size_t joint, const char *const *names, size_t count) {
    for (size_t i = 0; self->words[i].first < joint; i++)
        self->kept[i] = !i || !is_empty(self, i);
    mark_parting_words(self, 0, names, count);
    for (size_t i = self->word_count; i-- > word_at(self, joint) + 1;)
        if (self->parts[i])
            try_word(self, i);
}

// Better a whole word less than one cut in two. The first two words, the last and sizes tell most.
static void drop_plain_words(draft *self, size_t head) {
    size_t last = self->word_count - 1;
    while (!self->kept[last])
        last--;
    for (size_t i = head + 2; i < last && spell(self) > self->width; i++)
        self->kept[i] &= has_digit(self, i);
}

static void keep_telling_words(draft *self, const char *const *names, size_t count) {
    size_t start = own_start(self->name), head = word_at(self, start);
    while (head + 1 < self->word_count && is_empty(self, head))
        head++;
    self->kept[head] = true;
    size_t parting = mark_parting_words(self, start, names, count), longest = head;
    bool says_enough = length_of(self, head) >= LEAST_OWN_NAME && self->words[head].first == start;
    for (size_t i = 0; i < self->word_count; i++) {
        self->kept[i] |= self->parts[i] && !says_enough;
        if (i > head && i < parting && !is_empty(self, i) &&
            length_of(self, i) > length_of(self, longest))
            longest = i;
    }
    drop_plain_words(self, head);
    for (size_t i = parting; i < self->word_count; i++)
        if (self->parts[i])
            try_word(self, i);
    if (parting < self->word_count) {
        try_word(self, longest); // most often a class's name, or a tile's shape
        // A size reads alone; a word needs those that lead up to it.
        bool has_size = has_digit(self, parting) || (longest > head && has_digit(self, longest));
        for (size_t i = parting; !has_size && i > head && try_word(self, i - 1);)
            i--;
        return;
    }
    if (length_of(self, longest) >= LEAST_OWN_NAME && self->words[head].first > start)
        try_word(self, longest);
    size_t end = self->words[head].first + strcspn(self->name + self->words[head].first, "<");
    for (size_t i = head; i < self->word_count && self->words[i].first < end && try_word(self, i);)
        i++;
}

static const char *brief_of(const char *name, const char *const *names, size_t count, int width,
                            ht_arena *arena) {
    size_t length = strlen(name);
    if (length >= LONGEST_NAME || length <= (size_t)width)
        return name;
    draft self = {name, length, width, .word_count = 0};
    split(&self);
    if (!self.word_count)
        return name;
    const char *joint = strstr(name, HT_TITLE_JOINT);
    if (joint && joint > name + self.words->first)
        keep_work(&self, (size_t)(joint - name), names, count);
    else
        keep_telling_words(&self, names, count);
    spell(&self);
    return ht_must(ht_arena_strdup(arena, self.text));
}

const char **ht_briefs_of(const char *const *names, size_t count, int width, ht_arena *arena) {
    const char **briefs = HT_NEW(arena, const char *, count + 1);
    const char **distinct = NULL;
    size_t *kinds = HT_NEW(arena, size_t, count + 1), kind_count = 0;
    for (size_t i = 0; i < count && kind_count <= MOST_NAMES; i++) {
        while (kinds[i] < kind_count && strcmp(distinct[kinds[i]], names[i]) != 0)
            kinds[i]++;
        if (kinds[i] == kind_count)
            *HT_PUSH(arena, distinct, kind_count) = names[i];
    }
    const char **abridged = HT_NEW(arena, const char *, kind_count + 1);
    for (size_t i = 0; i < kind_count && kind_count <= MOST_NAMES; i++)
        abridged[i] = brief_of(distinct[i], distinct, kind_count, width, arena);
    for (size_t i = 0; i < count; i++)
        briefs[i] = kind_count <= MOST_NAMES ? abridged[kinds[i]] : names[i];
    return briefs;
}

const char **ht_briefs_of_parts(const ht_step_change *step, int width, ht_arena *arena) {
    const char **names = HT_NEW(arena, const char *, step->part_count + 1);
    for (size_t i = 0; i < step->part_count; i++)
        names[i] = step->parts[i].name;
    return ht_briefs_of(names, step->part_count, width, arena);
}
