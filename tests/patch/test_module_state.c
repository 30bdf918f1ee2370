// A twin shares every variable of its original's module, or is refused.
#include <string.h>

#include "cubin/opcodes.h"
#include "patch/sass/disassemble.h"
#include "patch/support.h"
#include "twin/device_buffer.h"

typedef struct patched {
    ht_arena arena;
    ht_cubin before, after;
    ht_twin twin;
} patched;

static const ht_symbol *symbol_named(const ht_cubin *cubin, const char *name) {
    for (size_t i = 0; i < cubin->symbol_count; i++)
        if (strcmp(cubin->symbols[i].name, name) == 0)
            return &cubin->symbols[i];
    fail_msg("no symbol %s", name);
    return cubin->symbols;
}

static void patch(const char *stem, const char *kernel, patched *result) {
    *result = (patched){0};
    ht_cursor cubin = read_cubin(stem, &result->arena);
    assert_true(ht_cubin_open(cubin.at, size_of(cubin), &result->arena, &result->before, NULL));
    assert_true(ht_patch_kernel(cubin.at, size_of(cubin), kernel,
                                &(ht_patch_options){HT_NVDISASM, .detail = HT_DETAIL_PIPELINE},
                                &result->arena, &result->twin, NULL));
    if (!result->twin.refusal)
        assert_true(ht_cubin_open(result->twin.cubin, result->twin.cubin_size, &result->arena,
                                  &result->after, NULL));
}

static bool binds(const ht_twin *twin, const char *part) {
    for (uint32_t i = 0; i < twin->binding_count; i++)
        if (strstr(twin->bindings[i].symbol, part))
            return true;
    return false;
}

// A relocation that stayed would make the driver put the twin's own copy back.
static void variables_are_bound_and_not_relocated(void **state) {
    (void)state;
    patched it;
    patch("variables", "_Z9variables4Work", &it);
    assert_true(it.twin.binding_count > 0 && it.twin.copies_constants);
    const ht_section *slots = ht_cubin_section(&it.after, ".nv.constant4", "");
    const ht_section *table = ht_cubin_section(&it.after, ".rela.nv.constant4", "");
    for (size_t i = 0; i < ht_relocation_count(&it.after, table, slots); i++)
        assert_false(binds(&it.twin, ht_relocation_at(&it.after, table, i).symbol->name));
    ht_twin_bind(&it.twin, &it.twin.bindings[0], 0x7f0012345600);
    uint64_t bound = 0x7f0012345600 + it.twin.bindings[0].addend;
    assert_non_null(memmem(slots->data, slots->size, &bound, sizeof bound));
    ht_arena_free(&it.arena);
}

static void the_address_of_constant_data_comes_from_the_added_parameter(void **state) {
    (void)state;
    static const char KERNEL[] = "_Z16constant_pointer4WorkPKj";
    patched it;
    ht_program code;
    patch("module_state", KERNEL, &it);
    assert_true(ht_disassemble_kernel(HT_NVDISASM, &it.after, symbol_named(&it.after, KERNEL),
                                      &it.arena, &code, NULL));
    const ht_section *bank = ht_cubin_section(&it.after, ".nv.constant0.", KERNEL);
    size_t field = bank->size - sizeof(ht_probe_args) + offsetof(ht_probe_args, constants);
    size_t reads = 0;
    for (uint32_t i = 0; i < code.count; i++) {
        assert_null(strstr(code.code[i].text, "c[0x0][0xd0]"));
        reads += code.code[i].constant.bank == 0 && code.code[i].constant.offset == field;
    }
    assert_true(reads > 0 && it.twin.constant_count > 0);
    assert_false(it.twin.copies_constants);
    for (uint32_t i = 0; i < it.twin.constant_count; i++)
        assert_int_equal(it.twin.constants[i].offset,
                         symbol_named(&it.before, it.twin.constants[i].name)->entry.st_value);
    ht_arena_free(&it.arena);
}

static const uint8_t *contents(const ht_symbol *symbol) {
    return symbol->section->data + symbol->entry.st_value;
}

static void large_variables_take_no_room_and_literals_stay(void **state) {
    (void)state;
    enum {
        A_FEW_PAGES = 16384,
    };
    patched it;
    patch("large_variables", "_Z15large_variables4Work", &it);
    assert_true(binds(&it.twin, "workspace") && binds(&it.twin, "pattern"));
    uint64_t room = ht_cubin_section(&it.after, ".nv.global", "")->header.sh_size +
                    ht_cubin_section(&it.after, ".nv.global.init", "")->header.sh_size;
    assert_in_range(room, 1, A_FEW_PAGES);
    for (size_t i = 0; i < it.after.header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, it.after.bytes + it.after.header.e_phoff + i * sizeof segment,
               sizeof segment);
        if (segment.p_flags & PF_W)
            assert_in_range(segment.p_memsz, room, 2 * A_FEW_PAGES);
    }
    const ht_symbol *literal = symbol_named(&it.before, "$str");
    assert_memory_equal(contents(symbol_named(&it.after, "$str")), contents(literal),
                        literal->entry.st_size);
    ht_arena_free(&it.arena);
}

static void what_cannot_be_shared_is_refused(void **state) {
    (void)state;
    const struct {
        const char *stem, *kernel;
        ht_refusal_kind kind;
    } cases[] = {
        {"unshareable", "takes_a_kernel", HT_REFUSED_FUNCTION_ADDRESS},
        {"unshareable", "takes_nothing", HT_NOT_REFUSED},
        {"unshareable-debug", "calls_for_a_table", HT_REFUSED_CONSTANT_ADDRESS},
        {"texture_reference", "fetches", HT_REFUSED_TEXTURE_REFERENCE},
    };
    for (size_t i = 0; i < HT_COUNT(cases); i++) {
        patched it;
        patch(cases[i].stem, cases[i].kernel, &it);
        assert_int_equal(it.twin.refusal_kind, cases[i].kind);
        ht_arena_free(&it.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_are_bound_and_not_relocated),
        cmocka_unit_test(the_address_of_constant_data_comes_from_the_added_parameter),
        cmocka_unit_test(large_variables_take_no_room_and_literals_stay),
        cmocka_unit_test(what_cannot_be_shared_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
