#include "panels/program.h"

enum {
    MOST_ACTIVITIES = 12
};

ht_activity_total *ht_longest_activities(ht_voice voice, const ht_timeline *program,
                                         size_t *count) {
    double *calls = HT_NEW(voice.arena, double, program->label_count);
    double *ns = HT_NEW(voice.arena, double, program->label_count);
    for (const ht_row *row = program->rows; row < program->rows + program->row_count; row++) {
        for (size_t i = 0; row->kind == HT_ROW_STREAM && i < row->bars.count; i++) {
            const ht_bar *bar = &row->bars.items[i];
            calls[bar->label]++;
            ns[bar->label] += (double)(bar->end - bar->begin);
        }
    }
    ht_activity_total *totals = HT_NEW(voice.arena, ht_activity_total, MOST_ACTIVITIES);
    for (*count = 0; *count < MOST_ACTIVITIES;) {
        uint32_t longest = 0;
        for (uint32_t label = 1; label < program->label_count; label++)
            longest = ns[label] > ns[longest] ? label : longest;
        if (!(ns[longest] > 0))
            break;
        totals[(*count)++] = (ht_activity_total){
            longest, HT_WORDS(voice, "%s×", ht_format_count(calls[longest]).text),
            ht_voice_figure(voice, ht_format_ns(ns[longest]))};
        ns[longest] = 0;
    }
    return totals;
}
