#include "render/html/plan.h"

#include "render/html/faults.h"
#include "summary/comparison.h"
#include "timeline/briefs.h"

enum {
    PAGE_ROOM = 7 << 20,
    FIRST_ROOM = 5 << 19,  // for the launch that the page opens with
    KERNEL_ROOM = 3 << 19, // the most for another kernel's representative
    REPEAT_ROOM = 1,       // for another launch of the same kernel: its map and its findings
    MOST_KERNELS = 20,
    MOST_LAUNCHES = 12, // repeats are added up to this
    KERNEL_EVENTS = 24000000,
    REPEAT_EVENTS = 6000000,
};

typedef enum urgency {
    ASKED_FOR,
    FAULTY, // a hang is what the reader came for
    UNFINISHED,
    REPRESENTATIVE,
    REPEAT,
} urgency;

static urgency urgency_of(const ht_planned_launch *entry, const ht_traced_launch *only) {
    if (entry->launch == only)
        return ASKED_FOR;
    if (entry->has_fault)
        return FAULTY;
    if (entry->launch->launch.flags & HT_LAUNCH_UNFINISHED)
        return UNFINISHED;
    return entry->launch == entry->stand_in ? REPRESENTATIVE : REPEAT;
}

static bool is_repeat(const ht_planned_launch *entry) {
    return urgency_of(entry, NULL) == REPEAT;
}

void ht_plan_share_room(ht_planned_launch *plan, size_t count, size_t at_least) {
    uint64_t events = 0;
    size_t kernels = 0, launches = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t with = events + plan[i].launch->event_count;
        bool fits = !is_repeat(&plan[i]) ? kernels < MOST_KERNELS && with <= KERNEL_EVENTS
                                         : launches < MOST_LAUNCHES && with <= REPEAT_EVENTS;
        if (!fits && i >= at_least)
            continue;
        plan[i].room = REPEAT_ROOM;
        kernels += !is_repeat(&plan[i]);
        launches++;
        events = with;
    }
    // The others' maps and findings take room too, which half of the page is kept for.
    size_t room = HT_MIN((size_t)KERNEL_ROOM, PAGE_ROOM / 2 / HT_MAX(kernels, 1U));
    for (size_t i = 0; i < count; i++)
        if (plan[i].room && (i < at_least || !is_repeat(&plan[i])))
            plan[i].room = i < at_least ? FIRST_ROOM / at_least : room;
}

// Those that share another's row come last.
static const ht_kernel_group *groups_by_share(const ht_summary *summary, ht_arena *arena) {
    ht_kernel_group *groups = HT_NEW(arena, ht_kernel_group, summary->group_count);
    bool *is_placed = HT_NEW(arena, bool, summary->group_count);
    size_t count = 0;
    for (size_t i = 0; i < summary->row_count; i++) {
        if (summary->rows[i].group) {
            groups[count++] = *summary->rows[i].group;
            is_placed[summary->rows[i].group - summary->groups] = true;
        }
    }
    for (size_t i = 0; i < summary->group_count; i++)
        if (!is_placed[i])
            groups[count++] = summary->groups[i];
    return groups;
}

ht_planned_launch *ht_plan_page(const ht_summary *summary, const ht_traced_launch *only,
                                const ht_faults *faults, ht_arena *arena) {
    ht_trace *trace = summary->trace;
    size_t group_count = summary->group_count, count = 0;
    const ht_kernel_group *groups = groups_by_share(summary, arena);
    ht_planned_launch *plan = HT_NEW(arena, ht_planned_launch, trace->launch_count + 1);
    const char **names = HT_NEW(arena, const char *, group_count + 1);
    const ht_traced_launch **telling = HT_NEW(arena, const ht_traced_launch *, group_count + 1);
    for (size_t i = 0; i < group_count; i++) {
        names[i] = groups[i].name;
        telling[i] = ht_telling_launch(trace, &groups[i]);
    }
    const char **briefs = ht_briefs_of(names, group_count, HT_BRIEF_WIDTH, arena);
    for (urgency wanted = ASKED_FOR; wanted <= REPEAT; wanted++) {
        for (const ht_kernel_group *group = groups; group < groups + group_count; group++) {
            for (size_t i = 0; i < group->launch_count; i++) {
                ht_planned_launch entry = {.launch = group->launches[i],
                                           .stand_in = group->representative,
                                           .name = group->name,
                                           .brief = briefs[group - groups]};
                entry.has_fault =
                    ht_fault_of_launch(faults, entry.launch) ||
                    (entry.launch == telling[group - groups] && entry.launch != entry.stand_in);
                if (urgency_of(&entry, only) == wanted)
                    plan[count++] = entry;
            }
        }
    }
    if (only)
        plan[0].room = PAGE_ROOM;
    else
        ht_plan_share_room(plan, count, 1);
    return plan;
}
