// Where CPython's default builds keep what a stack trace needs, in bytes from each struct's start.
#ifndef HT_INJECT_HOST_PYTHON_LAYOUT_H
#define HT_INJECT_HOST_PYTHON_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

enum {
    HT_PYTHON_TYPE = 8,    // of any object
    HT_PYTHON_LENGTH = 16, // of a string or bytes
    HT_PYTHON_BYTES = 32,
    HT_PYTHON_STRING_STATE = 32,
};

typedef struct ht_python_layout {
    int minor; // of Python 3
    struct {
        uint16_t id, frame;
        int16_t within_frame; // where `frame` leads to a struct that points to the frame; or -1
    } thread;
    struct {
        uint16_t code, caller, instruction, locals;
        uint16_t owner; // 0 where every frame is one of Python code
    } frame;
    struct {
        uint16_t file, name, first_line, lines;
        uint16_t instructions; // 0 where a frame holds an index, not a pointer
    } code;
    struct {
        uint16_t ascii, wider; // its characters
    } string;
} ht_python_layout;

// NULL for a version that is not known.
const ht_python_layout *ht_python_layout_of(int minor);

// The line of the instruction at byte `offset`, from a code object's table. 0 if it has none.
uint32_t ht_python_line(const ht_python_layout *layout, const uint8_t *table, size_t size,
                        int32_t first_line, int64_t offset);

#endif
