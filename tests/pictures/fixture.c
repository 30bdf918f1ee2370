#include "pictures/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

temporary_file new_temporary_file(void) {
    temporary_file file;
    snprintf(file.path, sizeof file.path, "%s/pictures-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    int fd = mkstemp(file.path);
    assert_true(fd >= 0);
    close(fd);
    return file;
}

temporary_file simulate(const sim_kernel *kernels, size_t count) {
    temporary_file file = new_temporary_file();
    ht_error error;
    if (!sim_write(file.path, kernels, count, 1, &error))
        fail_msg("%s", error.message);
    return file;
}

ht_analysis *analyse_simulated(sim_kernel kernel) {
    temporary_file file = simulate(&kernel, 1);
    ht_trace *trace = ht_must(ht_trace_open((const char *[]){file.path}, 1, NULL));
    unlink(file.path);
    return ht_must(ht_analyse(trace, trace->launches, NULL));
}

void free_simulated(ht_analysis *analysis) {
    ht_trace *trace = analysis->trace;
    ht_analysis_free(analysis);
    ht_trace_close(trace);
}

uint32_t row_named(const ht_timeline *timeline, const char *label) {
    for (uint32_t i = 0; i < timeline->row_count; i++)
        if (strcmp(timeline->rows[i].label, label) == 0)
            return i;
    fail_msg("no row is called %s", label);
    return 0;
}
