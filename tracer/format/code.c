#include "format/code.h"

const ht_site *ht_block_site(const ht_kernel *kernel, const ht_block *block) {
    uint32_t last = block->offset + (block->instructions - 1) * HT_CODE_INSTRUCTION_BYTES;
    uint32_t low = 0, high = kernel->site_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (kernel->sites[middle].offset < last)
            low = middle + 1;
        else
            high = middle;
    }
    return low < kernel->site_count && kernel->sites[low].offset == last ? &kernel->sites[low]
                                                                         : NULL;
}

bool ht_loop_holds(const ht_kernel *kernel, uint32_t outer, uint32_t inner) {
    while (inner > outer)
        inner = kernel->loops[inner - 1].parent;
    return inner == outer;
}

static ht_work_total total_of(const ht_kernel *kernel, uint32_t loop, ht_work_kind kind,
                              uint32_t flags) {
    ht_work_total total = {0};
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        const ht_block *block = &kernel->blocks[i];
        for (uint32_t at = 0; at < block->work_count; at++) {
            const ht_work *work = &block->work[at];
            if (!(flags ? work->flags & flags : work->kind == kind) ||
                !ht_loop_holds(kernel, loop, block->loop))
                continue;
            total.count += work->count;
            if (!total.heaviest || work->count > total.heaviest->count)
                total.heaviest = work;
        }
    }
    return total;
}

ht_work_total ht_loop_work(const ht_kernel *kernel, uint32_t loop, ht_work_kind kind) {
    return total_of(kernel, loop, kind, 0);
}

// The compiler serializes a whole function, so what lies outside the loop counts too, but less.
ht_serializer ht_serializer_of(const ht_kernel *kernel, const ht_site *batch) {
    const uint32_t loops[] = {batch->loop, 0};
    for (size_t i = 0; i < HT_COUNT(loops); i++) {
        const ht_work *work = ht_loop_work(kernel, loops[i], HT_WORK_CALL).heaviest;
        if (work)
            return (ht_serializer){HT_SERIALIZER_CALL, work};
        if ((work = ht_loop_work(kernel, loops[i], HT_WORK_SPILL).heaviest))
            return (ht_serializer){HT_SERIALIZER_SPILLS, work};
    }
    const ht_work *use =
        total_of(kernel, batch->loop, HT_WORK_OTHER, HT_WORK_ON_ACCUMULATOR).heaviest;
    return (ht_serializer){use ? HT_SERIALIZER_ACCUMULATOR_USE : HT_SERIALIZER_UNKNOWN, use};
}
