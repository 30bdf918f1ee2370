// Patches every pipeline kernel of one real cubin, at pipeline and full detail, some with
// jitter and the first in outline too. The patcher runs the hazard
// check itself, so a kernel that comes back unrefused has passed it.
#include <string.h>

#include "cubin/scan.h"
#include "format/warnings.h"
#include "patch/sass/disassemble.h"
#include "patch/support.h"
#include "patch/walk.h"
#include "twin/device_buffer.h"

static const char *stem;

// The kernels that are written to be refused.
static const struct {
    const char *name;
    ht_refusal_kind kind;
} REFUSALS[] = {
    {"_Z9recursion", HT_REFUSED_STACK_VARIES},
    {"dynamic_stack", HT_REFUSED_STACK_VARIES},
    {"allocates", HT_REFUSED_DRIVER_CALL},
    {"ILi32764E", HT_REFUSED_FULL_PARAMETERS},
};

static ht_refusal_kind expected_refusal(const char *name) {
    for (size_t i = 0; i < HT_COUNT(REFUSALS); i++)
        if (strstr(name, REFUSALS[i].name))
            return REFUSALS[i].kind;
    return HT_NOT_REFUSED;
}

static ht_program disassemble(const void *bytes, size_t size, const char *name, ht_arena *arena) {
    ht_cubin cubin;
    ht_program program = {0};
    ht_error error = {"the kernel is gone"};
    assert_true(ht_cubin_open(bytes, size, arena, &cubin, &error));
    for (size_t i = 0; i < cubin.symbol_count; i++)
        if (strcmp(cubin.symbols[i].name, name) == 0 &&
            ht_disassemble_kernel(HT_NVDISASM, &cubin, &cubin.symbols[i], arena, &program, &error))
            return program;
    fail_msg("%s: %s", name, error.message);
    return program;
}

static const char *past_reuse(const char *text) {
    return strncmp(text, ".reuse", strlen(".reuse")) == 0 ? text + strlen(".reuse") : text;
}

// Labels are renumbered, so a jump keeps only its mnemonic, as does a read of the address of the
// __constant__ data, which a twin takes from its added parameter. A probe ends an operand's reuse.
static bool is_same(const ht_instruction *a, const ht_instruction *b) {
    if (a->opcode.target != HT_TARGET_NONE || strstr(a->text, "c[0x0][0xd0]") ||
        strstr(a->text, "c[0x0][0xd4]"))
        return strcmp(a->mnemonic, b->mnemonic) == 0;
    const char *left = a->text, *right = b->text;
    for (; *left && *left == *right; right = past_reuse(right + 1))
        left = past_reuse(left + 1);
    return *left == *right;
}

static void check_instructions_kept(const ht_program *original, const ht_program *patched) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < patched->count && kept < original->count; i++)
        kept += is_same(&original->code[kept], &patched->code[i]);
    assert_int_equal(kept, original->count);
    assert_true(patched->count > original->count);
}

static void check_sites(const ht_program *original, const ht_kernel *kernel) {
    uint32_t listed[HT_SITE_KIND_COUNT] = {0}, probed[HT_SITE_KIND_COUNT] = {0};
    uint32_t loads = 0, polls = 0, products = 0;
    for (uint32_t i = 0; i < original->count; i++) {
        const char *text = original->code[i].text;
        loads += strstr(text, "UTMALDG") || strstr(text, "UBLKCP.S");
        polls += strstr(text, "SYNCS.PHASECHK") != NULL;
        products += strstr(text, "GMMA.") && !strstr(text, "gdesc[URZ]");
        products += strstr(text, "HMMA.") || strstr(text, "IMMA.");
    }
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        listed[site->kind]++;
        probed[site->kind] += (site->flags & HT_SITE_PROBED) != 0;
        products -= site->mma_count;
        assert_true(site->frame_count > 0);
        assert_true(site == kernel->sites || site[-1].offset < site->offset);
    }
    assert_int_equal(probed[HT_SITE_TMA_LOAD], loads);
    assert_int_equal(listed[HT_SITE_MBARRIER_WAIT], polls);
    assert_int_equal(probed[HT_SITE_MBARRIER_WAIT] > 0, polls > 0);
    assert_int_equal(products, 0);
    assert_true(listed[HT_SITE_EXIT] > 0);
}

static ht_twin through_a_file(const ht_twin *twin, ht_arena *arena) {
    ht_buffer file = {0};
    ht_twin copy;
    ht_twin_encode(twin, &file);
    file.data[file.size / 2] ^= 1;
    assert_false(ht_twin_decode(file.data, file.size, arena, &copy, NULL));
    file.data[file.size / 2] ^= 1;
    assert_false(ht_twin_decode(file.data, file.size - 1, arena, &copy, NULL));
    assert_true(ht_twin_decode(file.data, file.size, arena, &copy, NULL));
    ht_buffer_free(&file);
    return copy;
}

static void check_decoding(ht_cursor cubin, const ht_twin *twin, ht_arena *arena) {
    enum {
        WALKS = 30,
    };
    ht_patch_job job;
    ht_twin again;
    ht_patch_options options = {HT_NVDISASM, .detail = twin->detail};
    assert_true(ht_patch_weave(cubin.at, size_of(cubin), twin->kernel.name, &options, arena, &job,
                               &again, NULL));
    for (unsigned seed = 1; seed <= WALKS; seed++) {
        const char *problem = walk_and_decode(&job, twin, seed, arena);
        if (problem)
            fail_msg("%s, walk %u: %s", twin->kernel.name, seed, problem);
    }
}

static void check_kernel(ht_cursor cubin, const char *name, ht_detail detail, bool jitters) {
    ht_arena arena = {0};
    ht_twin made;
    ht_error error;
    if (!ht_patch_kernel(cubin.at, size_of(cubin), name,
                         &(ht_patch_options){HT_NVDISASM, detail, .jitters = jitters}, &arena,
                         &made, &error))
        fail_msg("%s: %s", name, error.message);
    ht_twin twin = through_a_file(&made, &arena);
    ht_refusal_kind expected = expected_refusal(name);
    if (detail == HT_DETAIL_OUTLINE && expected == HT_REFUSED_STACK_VARIES) // it has no probe there
        expected = HT_NOT_REFUSED;
    assert_int_equal(twin.jitters, jitters);
    if (twin.refusal_kind != expected)
        fail_msg("%s: %s", name, twin.refusal ? twin.refusal : "not refused");
    for (uint32_t i = 0; i < twin.kernel.warning_count; i++)
        if (ht_warning_is_race(&twin.kernel.warnings[i]))
            fail_msg("%s: %s", name, twin.kernel.warnings[i].text);
    if (!expected && detail != HT_DETAIL_FULL)
        check_decoding(cubin, &twin, &arena);
    if (!expected && detail == HT_DETAIL_PIPELINE) {
        ht_program original = disassemble(cubin.at, size_of(cubin), name, &arena);
        ht_program patched = disassemble(twin.cubin, twin.cubin_size, name, &arena);
        check_instructions_kept(&original, &patched);
        check_sites(&original, &twin.kernel);
        assert_int_equal(twin.parameters[twin.parameter_count - 1].size, sizeof(ht_probe_args));
    }
    ht_arena_free(&arena);
}

static void every_kernel_is_patched_or_refused_as_planned(void **state) {
    (void)state;
    ht_arena arena = {0};
    ht_cursor cubin = read_cubin(stem, &arena);
    ht_scan scan;
    assert_true(ht_cubin_scan(cubin.at, size_of(cubin), &arena, &scan, NULL));
    size_t checked = 0;
    for (size_t i = 0; i < scan.kernel_count; i++)
        if (scan.kernels[i].has_pipeline) {
            check_kernel(cubin, scan.kernels[i].name, HT_DETAIL_PIPELINE, false);
            check_kernel(cubin, scan.kernels[i].name, HT_DETAIL_FULL, checked % 3 == 1);
            if (!checked)
                check_kernel(cubin, scan.kernels[i].name, HT_DETAIL_OUTLINE, false);
            checked++;
        }
    assert_true(checked > 0);
    ht_arena_free(&arena);
}

int main(int count, char **words) {
    stem = count > 1 ? words[1] : "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_is_patched_or_refused_as_planned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
