// The launching thread may not hold the GIL, and taking it inside a driver call can deadlock. So
// the interpreter's structs are read directly, and through the kernel: a wrong pointer then fails
// the read, where a load would crash the program.
#include "inject/host/python.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "format/limits.h"
#include "inject/host/python_layout.h"

enum {
    MOST_WALKED = 256,
    MOST_LIBRARY_FRAMES = 40, // so that a deep framework leaves room for the user's
    MOST_CHARACTERS = 1024,
    MOST_TABLE_BYTES = 1 << 20,
    STRUCT_BYTES = 144, // holds every field that is read of a code object or a frame
    FIRST_NATIVE_OWNER = 3,
    TRITON_KEYWORDS = 4, // among the locals of `run(self, *args, grid, warmup, **kwargs)`
};

static struct {
    const ht_python_layout *layout;
    uintptr_t (*this_thread)(void);
    int (*dict_next)(uintptr_t dict, ssize_t *position, uintptr_t *key, uintptr_t *value);
    long long (*integer_value)(uintptr_t integer, int *overflow);
    uintptr_t code_type, string_type, bytes_type, dict_type, integer_type;
} python;

// The state of the last thread that launched from the user's own code.
static _Atomic uintptr_t last_users_thread;

static uintptr_t symbol(const char *name) {
    return (uintptr_t)dlsym(RTLD_DEFAULT, name);
}

void ht_python_find(void) {
    const char *(*version)(void) = (const char *(*)(void))symbol("Py_GetVersion");
    python.this_thread = (uintptr_t(*)(void))symbol("PyGILState_GetThisThreadState");
    python.dict_next = (__typeof__(python.dict_next))symbol("PyDict_Next");
    python.integer_value = (__typeof__(python.integer_value))symbol("PyLong_AsLongLongAndOverflow");
    python.code_type = symbol("PyCode_Type");
    python.string_type = symbol("PyUnicode_Type");
    python.bytes_type = symbol("PyBytes_Type");
    python.dict_type = symbol("PyDict_Type");
    python.integer_type = symbol("PyLong_Type");
    if (version && python.this_thread && python.dict_next && python.integer_value &&
        !strncmp(version(), "3.", 2))
        python.layout = ht_python_layout_of((int)strtol(version() + 2, NULL, 10));
}

static bool peek(uintptr_t address, void *into, size_t size) {
    return !size || process_vm_readv(getpid(), &(struct iovec){into, size}, 1,
                                     &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static uintptr_t peek_word(uintptr_t address) {
    uintptr_t word = 0;
    return peek(address, &word, sizeof word) ? word : 0;
}

static uintptr_t word_at(const uint8_t *copy, size_t offset) {
    uintptr_t word;
    memcpy(&word, copy + offset, sizeof word);
    return word;
}

// From 3.14, a frame keeps flags in the low bits of its references.
static uintptr_t untagged(uintptr_t reference) {
    return reference & ~(uintptr_t)3;
}

static char *put_utf8(char *at, uint32_t code) {
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *at++ = (char)(LEADS[more] | (code & 0x1fffff) >> 6 * more);
    while (more--)
        *at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return at;
}

static const char *read_string(uintptr_t object, ht_arena *arena) {
    uint8_t head[HT_PYTHON_STRING_STATE + 1], characters[4 * MOST_CHARACTERS];
    if (!peek(object, head, sizeof head) || word_at(head, HT_PYTHON_TYPE) != python.string_type)
        return NULL;
    size_t length = HT_MIN(word_at(head, HT_PYTHON_LENGTH), MOST_CHARACTERS);
    uint8_t state = head[HT_PYTHON_STRING_STATE];
    size_t width = state >> 2 & 7;
    bool is_compact = state & 32, is_ascii = state & 64;
    object += is_ascii ? python.layout->string.ascii : python.layout->string.wider;
    if (!is_compact || width > 4 || !peek(object, characters, length * width))
        return NULL;
    char text[4 * MOST_CHARACTERS], *end = text;
    for (size_t i = 0; i < length; i++) {
        uint32_t code = 0;
        memcpy(&code, characters + i * width, width);
        end = put_utf8(end, code);
    }
    return ht_arena_strndup(arena, text, (size_t)(end - text));
}

static uint32_t read_line(const uint8_t *frame, uintptr_t code_address, const uint8_t *code) {
    const ht_python_layout *layout = python.layout;
    uintptr_t table = word_at(code, layout->code.lines);
    uintptr_t instruction = word_at(frame, layout->frame.instruction);
    int64_t offset = layout->code.instructions
                         ? (int32_t)(instruction - code_address - layout->code.instructions)
                         : 2LL * (int32_t)instruction;
    uint8_t head[HT_PYTHON_BYTES];
    if (!peek(table, head, sizeof head) || word_at(head, HT_PYTHON_TYPE) != python.bytes_type)
        return 0;
    size_t size = HT_MIN(word_at(head, HT_PYTHON_LENGTH), MOST_TABLE_BYTES);
    uint8_t *bytes = malloc(size + 1);
    uint32_t line = bytes && peek(table + HT_PYTHON_BYTES, bytes, size)
                        ? ht_python_line(layout, bytes, size,
                                         (int32_t)word_at(code, layout->code.first_line), offset)
                        : 0;
    free(bytes);
    return line;
}

static bool is_users(const ht_python_frame *frame) {
    static const char *const OTHERS[] = {"*/site-packages/*", "*/dist-packages/*",
                                         "*/lib*/python3.*/*", "*/torchinductor_*", "<*"};
    if (!strcmp(frame->file, "<stdin>") || !fnmatch("<ipython-input-*", frame->file, 0) ||
        (!strcmp(frame->file, "<string>") && !strcmp(frame->function, "<module>")))
        return true;
    for (size_t i = 0; i < HT_COUNT(OTHERS); i++)
        if (!fnmatch(OTHERS[i], frame->file, 0))
            return false;
    return true;
}

// Only for this thread's own frame: the dictionary is then the call's own, and cannot change. The
// two functions only read it.
static const char *read_keywords(uintptr_t frame, ht_arena *arena) {
    uintptr_t dict = untagged(
        peek_word(frame + python.layout->frame.locals + TRITON_KEYWORDS * sizeof(uintptr_t)));
    if (peek_word(dict + HT_PYTHON_TYPE) != python.dict_type)
        return NULL;
    char text[256];
    size_t length = 0;
    ssize_t position = 0;
    for (uintptr_t key, value; python.dict_next(dict, &position, &key, &value);) {
        int overflow;
        const char *name = peek_word(value + HT_PYTHON_TYPE) == python.integer_type
                               ? read_string(key, arena)
                               : NULL;
        if (!name)
            continue;
        size_t added =
            (size_t)snprintf(text + length, sizeof text - length, "%s%s=%lld", length ? ", " : "",
                             name, python.integer_value(value, &overflow));
        length += added < sizeof text - length && !overflow ? added : 0;
    }
    return length ? ht_arena_strndup(arena, text, length) : NULL;
}

static bool read_frame(const uint8_t *frame, ht_arena *arena, ht_python_frame *out) {
    const ht_python_layout *layout = python.layout;
    uintptr_t address = untagged(word_at(frame, layout->frame.code));
    uint8_t code[STRUCT_BYTES];
    if ((layout->frame.owner && frame[layout->frame.owner] >= FIRST_NATIVE_OWNER) ||
        !peek(address, code, sizeof code) || word_at(code, HT_PYTHON_TYPE) != python.code_type)
        return false;
    *out = (ht_python_frame){.file = read_string(word_at(code, layout->code.file), arena),
                             .function = read_string(word_at(code, layout->code.name), arena),
                             .line = read_line(frame, address, code)};
    out->is_users = out->file && out->function && is_users(out);
    return out->file && out->function;
}

// Appends the thread's frames, and returns whether any is the user's.
static bool walk(uintptr_t thread, bool is_own, ht_launch_origin *origin, ht_arena *arena) {
    const ht_python_layout *layout = python.layout;
    uintptr_t address = thread ? peek_word(thread + layout->thread.frame) : 0;
    if (address && layout->thread.within_frame >= 0)
        address = peek_word(address + (uintptr_t)layout->thread.within_frame);
    size_t frame_bytes =
        HT_MAX(layout->frame.instruction + sizeof address, layout->frame.owner + 1U);
    uint8_t frame[STRUCT_BYTES];
    bool any = false;
    for (int walked = 0; walked < MOST_WALKED && origin->python_count < HT_LIMIT_PYTHON_FRAMES &&
                         address && peek(address, frame, frame_bytes);
         walked++, address = word_at(frame, layout->frame.caller)) {
        ht_python_frame *next = &origin->python[origin->python_count];
        if (!read_frame(frame, arena, next))
            continue;
        if (is_own && !origin->configuration && !strcmp(next->function, "run") &&
            !fnmatch("*/triton/runtime/jit.py", next->file, 0))
            origin->configuration = read_keywords(address, arena);
        any |= next->is_users;
        origin->python_count += next->is_users || origin->python_count < MOST_LIBRARY_FRAMES;
    }
    return any;
}

// PyTorch runs a backward pass on a thread of its own, while the thread that asked for it waits.
static uintptr_t add_waiting_thread(uintptr_t own, ht_launch_origin *origin, ht_arena *arena) {
    uintptr_t thread = last_users_thread;
    uint32_t first = origin->python_count;
    if (thread != own && walk(thread, false, origin, arena) &&
        !fnmatch("*/torch/autograd/*", origin->python[first].file, 0))
        return peek_word(thread + python.layout->thread.id);
    origin->python_count = first;
    return 0;
}

uintptr_t ht_python_origin(ht_launch_origin *origin, ht_arena *arena) {
    if (!python.layout ||
        !(origin->python = ht_arena_alloc(arena, HT_LIMIT_PYTHON_FRAMES, sizeof *origin->python)))
        return 0;
    uintptr_t own = python.this_thread();
    // Another build, such as one with free threading, has other layouts.
    if (own && peek_word(own + python.layout->thread.id) != (uintptr_t)pthread_self())
        return 0;
    if (!walk(own, true, origin, arena))
        return add_waiting_thread(own, origin, arena);
    last_users_thread = own;
    return (uintptr_t)pthread_self();
}
