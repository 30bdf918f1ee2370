#include "window.h"

#include <SDL.h>
#include <math.h>

#include "base/text.h"
#include "frame.h"
#include "input.h"
#include "navigate.h"
#include "pixels.h"

#define HOLD_DELAY_SECONDS 0.18
#define HELD_STEPS_PER_SECOND 12.0

enum {
    FRAME_MS = 16,
    LEAST_WIDTH = 480,
    LEAST_HEIGHT = 320
};

static const char steering_keys[] = "wasd";

struct ht_window {
    ht_viewer *viewer;
    SDL_Window *sdl;
    ht_pixels *pixels;
    double
        chosen_scale; // device pixels to a pixel at 100%, where the desktop does not scale for us
    double pixels_per_point;
    double last_turn, held_since[sizeof steering_keys - 1]; // 0 for a key that is up
    bool was_moving;
    char title[512];
    const char **dropped; // the files of a drop that is still arriving
    size_t dropped_count;
    ht_arena drop_arena;
};

static double now(void) {
    return (double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency();
}

static void wake(void) {
    SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT});
}

static bool driver_is(const char *name) {
    return strcmp(SDL_GetCurrentVideoDriver(), name) == 0;
}

// Wayland and macOS scale a window themselves. X11 leaves it to the program.
static double desktop_scale(void) {
    if (!driver_is("x11"))
        return 1;
    static const char *const variables[] = {"GDK_SCALE", "QT_SCALE_FACTOR"};
    for (size_t i = 0; i < HT_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        double scale = value ? strtod(value, NULL) : 0;
        if (scale >= 1 && scale <= 4)
            return scale;
    }
    float dpi = 0;
    if (SDL_GetDisplayDPI(0, NULL, &dpi, NULL) != 0 || dpi < 140 || dpi > 400)
        return 1;
    return round(dpi / 96 * 2) / 2;
}

static void fit_canvas(ht_window *window, const SDL_Surface *screen) {
    ht_viewer *viewer = window->viewer;
    int points = 0;
    SDL_GetWindowSize(window->sdl, &points, NULL);
    window->pixels_per_point = points > 0 ? (double)screen->w / points : 1;
    viewer->scale = window->chosen_scale * window->pixels_per_point;
    ht_pixels *pixels = window->pixels;
    if (!pixels || pixels->width != screen->w || pixels->height != screen->h ||
        pixels->canvas.density != viewer->scale) {
        ht_pixels_free(pixels);
        window->pixels = ht_pixels_new(screen->w, screen->h, viewer->scale);
    }
    viewer->width = window->pixels->width / viewer->scale;
    viewer->height = window->pixels->height / viewer->scale;
}

static void update_title(ht_window *window) {
    char title[sizeof window->title];
    ht_viewer_title(window->viewer, title, sizeof title);
    if (strcmp(title, window->title) == 0)
        return;
    memcpy(window->title, title, sizeof title);
    ht_arena arena = {0};
    SDL_SetWindowTitle(window->sdl, ht_text_printable(title, &arena));
    ht_arena_free(&arena);
}

static void present(void *argument) {
    ht_window *window = argument;
    SDL_Surface *screen = SDL_GetWindowSurface(window->sdl);
    if (!screen)
        return;
    fit_canvas(window, screen);
    const ht_pixels *pixels = window->pixels;
    ht_draw_window(window->viewer, &window->pixels->canvas);
    SDL_ConvertPixels(pixels->width, pixels->height, SDL_PIXELFORMAT_RGB888, pixels->data,
                      pixels->width * (int)sizeof *pixels->data, screen->format->format,
                      screen->pixels, screen->pitch);
    SDL_UpdateWindowSurface(window->sdl);
    update_title(window);
}

// SDL falls back on drivers that show nothing, which is only right if the user named one.
static bool start_video(ht_error *error) {
    bool named = getenv("SDL_VIDEODRIVER") != NULL;
#ifdef __linux__
    const char *x11 = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
    if (!named && !(x11 && *x11) && !(wayland && *wayland))
        return HT_FAIL(error, "there is no display");
#endif
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0)
        return HT_FAIL(error, "cannot open the display (%s)", SDL_GetError());
    if (!named && (driver_is("offscreen") || driver_is("dummy"))) {
        SDL_Quit();
        return HT_FAIL(error, "cannot open the display");
    }
    if (driver_is("x11"))
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0"); // no OpenGL: ssh -X and VNC lack it
    return true;
}

ht_window *ht_window_open(ht_viewer *viewer, double scale, ht_error *error) {
    if (!start_video(error))
        return NULL;
    scale = scale > 0 ? scale : desktop_scale();
    int width = (int)(viewer->width * scale), height = (int)(viewer->height * scale);
    SDL_Rect desktop;
    if (SDL_GetDisplayUsableBounds(0, &desktop) == 0 && desktop.w >= LEAST_WIDTH) {
        width = HT_MIN(width, desktop.w);
        height = HT_MIN(height, desktop.h);
    }
    SDL_Window *sdl =
        SDL_CreateWindow("hopper-trace", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width,
                         height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!sdl || !SDL_GetWindowSurface(sdl)) {
        ht_error_set(error, "cannot open a window (%s)", SDL_GetError());
        SDL_Quit();
        return NULL;
    }
    SDL_SetWindowMinimumSize(sdl, LEAST_WIDTH, LEAST_HEIGHT);
    ht_window *window = ht_must(calloc(1, sizeof *window));
    *window = (ht_window){.viewer = viewer, .sdl = sdl, .chosen_scale = scale};
    viewer->wake = wake;
    viewer->show_status = present;
    viewer->window = window;
    return window;
}

void ht_window_close(ht_window *window) {
    ht_viewer_close(window->viewer); // its jobs call into SDL
    ht_pixels_free(window->pixels);
    ht_arena_free(&window->drop_arena);
    // The process's exit destroys the window. SDL wakes itself through a second X connection, and
    // a wake-up that reached the server after the window had gone would be a fatal error.
    SDL_HideWindow(window->sdl);
    free(window);
}

// 0 for a key that arrives as text, or means nothing.
static uint32_t key_of(SDL_Keysym key) {
    if (key.mod & (KMOD_CTRL | KMOD_GUI))
        return key.sym == SDLK_s   ? HT_KEY_SAVE_SVG
               : key.sym == SDLK_p ? HT_KEY_SAVE_PNG
               : key.sym == SDLK_q ? HT_KEY_QUIT
                                   : 0;
    switch (key.sym) {
    case SDLK_ESCAPE: return HT_KEY_ESCAPE;
    case SDLK_KP_ENTER:
    case SDLK_RETURN: return key.mod & KMOD_SHIFT ? HT_KEY_SHIFT_ENTER : HT_KEY_ENTER;
    case SDLK_BACKSPACE: return HT_KEY_BACKSPACE;
    case SDLK_LEFT: return HT_KEY_LEFT;
    case SDLK_RIGHT: return HT_KEY_RIGHT;
    case SDLK_UP: return HT_KEY_UP;
    case SDLK_DOWN: return HT_KEY_DOWN;
    case SDLK_PAGEUP: return HT_KEY_PAGE_UP;
    case SDLK_PAGEDOWN: return HT_KEY_PAGE_DOWN;
    case SDLK_HOME: return HT_KEY_HOME;
    default: return 0;
    }
}

static double *hold_of(ht_window *window, int32_t character) {
    const char *found = character > 0 && character < 128 ? strchr(steering_keys, character) : NULL;
    return found ? &window->held_since[found - steering_keys] : NULL;
}

static void handle_key(ht_window *window, const SDL_KeyboardEvent *event) {
    double *held_since = hold_of(window, event->keysym.sym);
    if (held_since && !event->repeat) {
        bool steers =
            event->type == SDL_KEYDOWN && !(event->keysym.mod & (KMOD_CTRL | KMOD_GUI | KMOD_ALT));
        *held_since = steers && !window->viewer->searching ? now() : 0;
    }
    if (event->type == SDL_KEYDOWN && key_of(event->keysym))
        ht_input_key(window->viewer, key_of(event->keysym));
}

static bool is_gliding(const double *held_since) {
    return held_since && *held_since > 0 && now() - *held_since > HOLD_DELAY_SECONDS;
}

static void open_dropped_files(ht_window *window) {
    if (window->dropped_count &&
        ht_viewer_open(window->viewer, window->dropped, window->dropped_count) &&
        !ht_viewer_show_start(window->viewer))
        ht_viewer_show_tab(window->viewer, HT_TAB_PROGRAM);
    ht_arena_free(&window->drop_arena);
    window->dropped = NULL;
    window->dropped_count = 0;
}

static void move_pointer(ht_window *window, int x, int y) {
    ht_input_move(window->viewer, (ht_xy){x / window->chosen_scale, y / window->chosen_scale});
}

static void handle_button(ht_window *window, const SDL_MouseButtonEvent *event) {
    if (event->button != SDL_BUTTON_LEFT)
        return;
    move_pointer(window, event->x, event->y);
    if (event->state == SDL_PRESSED)
        ht_input_press(window->viewer, SDL_GetModState() & KMOD_SHIFT);
    else
        ht_input_release(window->viewer, event->clicks);
}

static void handle(ht_window *window, const SDL_Event *event) {
    ht_viewer *viewer = window->viewer;
    switch (event->type) {
    case SDL_QUIT: viewer->quits = true; break;
    case SDL_KEYDOWN:
    case SDL_KEYUP: handle_key(window, &event->key); break;
    case SDL_TEXTINPUT:
        if (!is_gliding(hold_of(window, event->text.text[0]))) // else it is the keyboard's repeat
            ht_input_text(viewer, event->text.text);
        break;
    case SDL_MOUSEMOTION: move_pointer(window, event->motion.x, event->motion.y); break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP: handle_button(window, &event->button); break;
    case SDL_MOUSEWHEEL:
        ht_input_wheel(viewer, (ht_xy){event->wheel.preciseX, event->wheel.preciseY},
                       SDL_GetModState() & KMOD_SHIFT);
        break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE && viewer->drag == HT_DRAG_NONE)
            viewer->pointer = HT_NOWHERE;
        break;
    case SDL_DROPFILE: {
        const char *path = ht_must(ht_arena_strdup(&window->drop_arena, event->drop.file));
        *HT_PUSH(&window->drop_arena, window->dropped, window->dropped_count) = path;
        SDL_free(event->drop.file);
        break;
    }
    case SDL_DROPCOMPLETE: open_dropped_files(window); break;
    default: break;
    }
}

// After these the layout may differ, so the next event has to wait for a new frame.
static bool may_change_layout(const SDL_Event *event) {
    return event->type == SDL_KEYDOWN || event->type == SDL_TEXTINPUT ||
           event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP ||
           event->type == SDL_DROPCOMPLETE;
}

static bool steer_by_held_keys(ht_window *window, double seconds) {
    bool held = false;
    for (size_t i = 0; i < HT_COUNT(window->held_since); i++) {
        held |= window->held_since[i] > 0;
        if (is_gliding(&window->held_since[i]))
            ht_input_steer(window->viewer, (uint32_t)steering_keys[i],
                           seconds * HELD_STEPS_PER_SECOND);
    }
    return held;
}

void ht_window_turn(ht_window *window) {
    double start = now(),
           seconds = window->was_moving ? fmin(start - window->last_turn, 0.1) : FRAME_MS / 1000.0;
    window->last_turn = start;
    window->was_moving = ht_viewer_advance(window->viewer, seconds);
    window->was_moving |= steer_by_held_keys(window, seconds);
    present(window);

    SDL_Event event;
    int wait_ms = window->was_moving ? (int)fmax(FRAME_MS - (now() - start) * 1000, 0) : -1;
    for (bool got = SDL_WaitEventTimeout(&event, wait_ms); got; got = SDL_PollEvent(&event)) {
        handle(window, &event);
        if (may_change_layout(&event))
            break;
    }
}
