// Keys and the pointer. Positions are in pixels at 100%, and refer to the last frame.
#ifndef HT_VIEWER_INPUT_H
#define HT_VIEWER_INPUT_H

#include "viewer.h"

// A key is the character that it types, or one of these.
enum {
    HT_KEY_ESCAPE = 0x110000,
    HT_KEY_ENTER,
    HT_KEY_SHIFT_ENTER,
    HT_KEY_BACKSPACE,
    HT_KEY_LEFT,
    HT_KEY_RIGHT,
    HT_KEY_UP,
    HT_KEY_DOWN,
    HT_KEY_PAGE_UP,
    HT_KEY_PAGE_DOWN,
    HT_KEY_HOME,
    HT_KEY_SAVE_SVG,
    HT_KEY_SAVE_PNG,
    HT_KEY_QUIT,
};

void ht_input_key(ht_viewer *viewer, uint32_t key);
void ht_input_text(ht_viewer *viewer, const char *typed);
// For 'w', 'a', 's' or 'd': `steps` times what one press does.
void ht_input_steer(ht_viewer *viewer, uint32_t key, double steps);

void ht_input_move(ht_viewer *viewer, ht_xy to);
void ht_input_press(ht_viewer *viewer, bool shift);
void ht_input_release(ht_viewer *viewer, int clicks);
// In notches; positive is right, and away from the user.
void ht_input_wheel(ht_viewer *viewer, ht_xy notches, bool shift);

#endif
