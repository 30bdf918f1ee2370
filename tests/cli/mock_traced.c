// A mock of a traced process: writes a synthetic part as the injected library would.
// Arguments, done in order: launch, activity, problem, refusal, linger, kill.
#include "../format/sample.h"
#include "base/settings.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void perform(ht_writer *writer, const char *step, uint64_t correlation) {
    if (strcmp(step, "launch") == 0)
        sample_write_launch(writer, sample_launch(correlation, 2, 4, 40));
    else if (strcmp(step, "activity") == 0)
        ht_writer_activities(writer, &(ht_activity){.name = "plain", .start_ns = 1, .end_ns = 2},
                             1);
    else if (strcmp(step, "problem") == 0)
        ht_writer_note(writer, &(ht_note){HT_NOTE_PROBLEM, NULL, "a mock \x1b[2J problem"});
    else if (strcmp(step, "refusal") == 0)
        ht_writer_note(writer, &(ht_note){HT_NOTE_UNTRACED, "_Z5otherv", "it recurses"});
    else if (strcmp(step, "linger") == 0)
        usleep(500000);
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
}

int main(int argc, char **argv) {
    char host[HOST_NAME_MAX + 1] = "", path[PATH_MAX];
    gethostname(host, HOST_NAME_MAX);
    const char *parts = getenv(HT_ENV_PARTS);
    if (!parts)
        return 1;
    snprintf(path, sizeof path, "%s/%s-%d-1.htrace", parts, host, (int)getpid());
    ht_writer *writer = sample_open(path, (uint32_t)getpid());
    for (int i = 1; i < argc; i++)
        perform(writer, argv[i], (uint64_t)i);
    sample_close(writer);
    return 0;
}
