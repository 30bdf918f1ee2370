// What is read from a launch's arguments: tensor maps, pointers and sizes.
#include "scenario.h"

#include <string.h>

#include "inject/device/arguments.h"

static uint8_t allocation[1 << 20];

static CUresult range_of(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
    if (address - (uintptr_t)allocation >= sizeof allocation)
        return CUDA_ERROR_INVALID_VALUE;
    *(uint64_t *)data =
        attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? sizeof allocation : (uintptr_t)allocation;
    return CUDA_SUCCESS;
}

// Of 100 rows of 512 bf16, 2,048 bytes apart, in boxes of 8 rows of 64.
static void write_map(uint8_t *map) {
    uint32_t fields[] = {1 << 4 | 10 << 7, 2048 / 16, 0, 0, 0, 0, 512 - 1, 100 - 1};
    uintptr_t address = (uintptr_t)allocation;
    memcpy(map, &address, sizeof address);
    memcpy(map + 8, fields, sizeof fields);
    map[0x37] = 64 - 1;
    map[0x38] = 8 - 1;
}

// The parameters are a map, a struct of a size and two pointers, and a pointer to the host.
static ht_launch read_launch(ht_site load, ht_arguments *store) {
    uint8_t map[128] = {0};
    write_map(map);
    uint64_t fields[] = {49152, (uintptr_t)allocation + 4096, 0}, host = (uintptr_t)map;
    ht_site sites[] = {load, {.kind = HT_SITE_MBARRIER_ARRIVE, .size_parameter = 176 + 1}};
    ht_signature signature = {(ht_parameter[]){{48, 128}, {176, 24}, {200, 8}}, 3};
    ht_kernel kernel = {.sites = sites, .site_count = 2};
    ht_launch launch = {0};
    ht_cuda_api.cuPointerGetAttribute = range_of;
    ht_arguments_read(store, &signature, &kernel,
                      &(ht_request){.parameters = (void *[]){map, fields, &host}}, &launch);
    ht_tensor_read_map(&launch.tensors[0]);
    return launch;
}

TEST(a_map_gives_its_tensor_and_its_box) {
    const ht_site loads[] = {
        {.flags = HT_SITE_TILED_MAP | HT_SITE_MAP_IN_PARAMETER, .parameter = 48 + 1},
        {.flags = HT_SITE_TILED_MAP}, // the code does not tell where its map is
    };
    for (size_t i = 0; i < HT_COUNT(loads); i++) {
        ht_arguments store = {0};
        const ht_tensor *map = read_launch(loads[i], &store).tensors;
        assert_true(map->is_map);
        assert_int_equal(map->rank, 2);
        assert_int_equal(map->extents[1], 100);
        assert_int_equal(map->bytes, 100 * 512 * 2);
        assert_int_equal(map->box_bytes, 8 * 64 * 2);
    }
}

TEST(a_pointer_gives_what_is_left_of_its_allocation) {
    ht_arguments store = {0};
    ht_launch launch = read_launch((ht_site){0}, &store);
    assert_int_equal(launch.tensor_count, 2);
    assert_false(launch.tensors[0].is_map);
    assert_int_equal(launch.tensors[0].words[0], 0); // no other argument is kept
    assert_int_equal(launch.tensors[1].parameter, 184 + 1);
    assert_int_equal(launch.tensors[1].allocation_bytes, sizeof allocation - 4096);
    assert_int_equal(launch.size_count, 1);
    assert_int_equal(launch.sizes[0].value, 49152);
}

TEST(maps_may_lie_64_bytes_apart) {
    uint8_t maps[192] = {0};
    write_map(maps);
    write_map(maps + 64);
    ht_site load = {.flags = HT_SITE_TILED_MAP};
    ht_signature signature = {&(ht_parameter){48, sizeof maps}, 1};
    ht_kernel kernel = {.sites = &load, .site_count = 1};
    ht_arguments store = {0};
    ht_launch launch = {0};
    ht_cuda_api.cuPointerGetAttribute = range_of;
    ht_arguments_read(&store, &signature, &kernel, &(ht_request){.parameters = (void *[]){maps}},
                      &launch);
    assert_int_equal(launch.tensor_count, 2);
    assert_int_equal(launch.tensors[1].kind, HT_TENSOR_TILED_MAP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_gives_its_tensor_and_its_box),
        cmocka_unit_test(maps_may_lie_64_bytes_apart),
        cmocka_unit_test(a_pointer_gives_what_is_left_of_its_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
