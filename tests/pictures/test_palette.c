// Colours that can meet in one row must stay apart for every kind of colour vision.
#include <math.h>

#include "base/arena.h"
#include "format/check.h"
#include "timeline/palette.h"

// Normal vision, then protanopia, deuteranopia and tritanopia (Machado, Oliveira and Fernandes,
// 2009), on linear RGB.
static const double visions[][3][3] = {
    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
    {{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
    {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}},
    {{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}},
};

typedef struct triple {
    double at[3];
} triple;

static triple linear_rgb(ht_color color) {
    triple rgb;
    for (int i = 0; i < 3; i++) {
        double value = (color >> (16 - 8 * i) & 0xff) / 255.0;
        rgb.at[i] = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    }
    return rgb;
}

static triple transform(const double matrix[3][3], triple in) {
    triple out;
    for (int i = 0; i < 3; i++)
        out.at[i] = fmin(
            fmax(matrix[i][0] * in.at[0] + matrix[i][1] * in.at[1] + matrix[i][2] * in.at[2], 0),
            1);
    return out;
}

static triple xyz_over_white(triple rgb) {
    static const double matrix[3][3] = {
        {0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}};
    return transform(matrix, rgb);
}

static triple lab(ht_color color, size_t vision) {
    triple f = xyz_over_white(transform(visions[vision], linear_rgb(color)));
    for (int i = 0; i < 3; i++)
        f.at[i] = f.at[i] > 0.008856 ? cbrt(f.at[i]) : 7.787 * f.at[i] + 16.0 / 116;
    return (triple){{116 * f.at[1] - 16, 500 * (f.at[0] - f.at[1]), 200 * (f.at[1] - f.at[2])}};
}

static void assert_apart(unsigned first, unsigned second, double least) {
    for (int theme = 0; theme < HT_THEME_COUNT; theme++) {
        for (size_t vision = 0; vision < HT_COUNT(visions); vision++) {
            triple a = lab(ht_paint_styles[first].color[theme], vision),
                   b = lab(ht_paint_styles[second].color[theme], vision);
            double distance = hypot(hypot(a.at[0] - b.at[0], a.at[1] - b.at[1]), a.at[2] - b.at[2]);
            if (distance < least)
                fail_msg("%s and %s are %.1f apart in theme %d, vision %zu",
                         ht_paint_styles[first].key, ht_paint_styles[second].key, distance, theme,
                         vision);
        }
    }
}

static void paints_of_one_row_stay_apart(void **state) {
    (void)state;
    const unsigned groups[][2] = {{HT_PAINT_WGMMA_ISSUE, HT_PAINT_GRID_WAIT},
                                  {HT_PAINT_IN_USE, HT_PAINT_EMPTY},
                                  {HT_PAINT_TRACED_KERNEL, HT_PAINT_RANGE},
                                  {HT_PAINT_FIRST_CAUSE, HT_PAINT_LAST_CAUSE}};
    for (size_t group = 0; group < HT_COUNT(groups); group++)
        for (unsigned a = groups[group][0]; a <= groups[group][1]; a++)
            for (unsigned b = groups[group][0]; b < a; b++)
                assert_apart(a, b, 10);
    for (unsigned cause = 0; cause < HT_CAUSE_COUNT; cause++)
        assert_apart(HT_PAINT_BUSY, ht_paint_of_use(cause), 18);
}

static double contrast(ht_color a, ht_color b) {
    double first = xyz_over_white(linear_rgb(a)).at[1] + 0.05,
           second = xyz_over_white(linear_rgb(b)).at[1] + 0.05;
    return fmax(first / second, second / first);
}

static void text_is_legible(void **state) {
    (void)state;
    for (int theme = 0; theme < HT_THEME_COUNT; theme++) {
        for (unsigned paint = 0; paint < HT_PAINT_COUNT; paint++) {
            ht_color fill = ht_paint_styles[paint].color[theme];
            if (contrast(fill, ht_color_for_text_on(fill)) < 4)
                fail_msg("a label on %s is faint in theme %d", ht_paint_styles[paint].key, theme);
        }
        const ht_ink inks[] = {HT_INK_MUTED, HT_INK_TEXT, HT_INK_ACCENT, HT_INK_ALARM};
        for (size_t i = 0; i < HT_COUNT(inks); i++)
            assert_true(contrast(ht_ink_styles[inks[i]].color[theme],
                                 ht_ink_styles[HT_INK_PANEL].color[theme]) >= 4.5);
    }
}

static void keys_are_unique_and_causes_have_their_json_names(void **state) {
    (void)state;
    for (unsigned a = 0; a < HT_PAINT_COUNT; a++)
        for (unsigned b = 0; b < a; b++)
            assert_string_not_equal(ht_paint_styles[a].key, ht_paint_styles[b].key);
    for (unsigned cause = 0; cause < HT_CAUSE_COUNT; cause++) {
        assert_string_equal(ht_paint_styles[ht_paint_of_use(cause)].key, ht_use_name(cause));
        assert_string_equal(ht_paint_styles[ht_paint_of_use(cause)].label, ht_use_label(cause));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paints_of_one_row_stay_apart),
        cmocka_unit_test(text_is_legible),
        cmocka_unit_test(keys_are_unique_and_causes_have_their_json_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
