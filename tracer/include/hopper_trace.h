// Named regions for device code: optional, header-only, for nvcc and NVRTC, C++11 or later.
//
//     HOPPER_TRACE_BEGIN("softmax");        {
//     ...                                       HOPPER_TRACE_SCOPE("epilogue");
//     HOPPER_TRACE_END("softmax");              ...
//                                           }
//
// A name is a string literal. Regions nest, and each warp has its own. A marker is one instruction
// that uses no register; it records something only in a launch that hopper-trace traces. Define
// HOPPER_TRACE_DISABLE to compile the markers away.
//
// Keep markers out of the stretch between a wgmma.fence and its commit, and out of branches that
// split a warp. The compiler may move arithmetic across a marker.
#ifndef HOPPER_TRACE_H
#define HOPPER_TRACE_H

#if defined(__CUDA_ARCH__) && !defined(HOPPER_TRACE_DISABLE)

namespace hopper_trace_detail {

// A marker is a pmevent whose mask holds begin_bits or end_bits, and 14 bits of the name's hash.
enum : unsigned {
    begin_bits = 0x8000,
    end_bits = 0xc000,
    id_mask = 0x3fff
};

__device__ constexpr unsigned fnv1a(const char *text, unsigned hash) {
    return *text ? fnv1a(text + 1, (hash ^ static_cast<unsigned char>(*text)) * 16777619u) : hash;
}

__device__ constexpr unsigned fold(unsigned hash) {
    return ((hash >> 14) ^ hash) & id_mask;
}

__device__ constexpr unsigned region_id(const char *name) {
    return fold(fnv1a(name, 2166136261u));
}

template <unsigned Mask>
__device__ __forceinline__ void mark() {
    asm volatile("pmevent.mask %0;" ::"n"(Mask) : "memory");
}

template <unsigned Id>
struct scope {
    __device__ __forceinline__ scope() {
        mark<begin_bits | Id>();
    }
    __device__ __forceinline__ ~scope() {
        mark<end_bits | Id>();
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
};

} // namespace hopper_trace_detail

// Leaves the name in the cubin, where the tracer finds it by its prefix. No code refers to it.
#define HOPPER_TRACE_DETAIL_KEEP(name)                                                             \
    do {                                                                                           \
        static __device__ const char hopper_trace_region_name[] __attribute__((used)) =            \
            "hopper_trace.region:" name;                                                           \
    } while (0)

#define HOPPER_TRACE_DETAIL_ID(name) ::hopper_trace_detail::region_id("" name)
#define HOPPER_TRACE_DETAIL_MARK(bits, name)                                                       \
    ::hopper_trace_detail::mark<::hopper_trace_detail::bits | HOPPER_TRACE_DETAIL_ID(name)>()
#define HOPPER_TRACE_DETAIL_PASTE(a, b) a##b
#define HOPPER_TRACE_DETAIL_JOIN(a, b) HOPPER_TRACE_DETAIL_PASTE(a, b)

#define HOPPER_TRACE_BEGIN(name)                                                                   \
    do {                                                                                           \
        HOPPER_TRACE_DETAIL_KEEP(name);                                                            \
        HOPPER_TRACE_DETAIL_MARK(begin_bits, name);                                                \
    } while (0)

#define HOPPER_TRACE_END(name) HOPPER_TRACE_DETAIL_MARK(end_bits, name)

// A region from here to the end of the enclosing block, however the block is left.
#define HOPPER_TRACE_SCOPE(name)                                                                   \
    HOPPER_TRACE_DETAIL_KEEP(name);                                                                \
    ::hopper_trace_detail::scope<HOPPER_TRACE_DETAIL_ID(name)> HOPPER_TRACE_DETAIL_JOIN(           \
        hopper_trace_scope_, __COUNTER__)

#else

// The name must still be a literal, so that code which builds this way builds the other way too.
#define HOPPER_TRACE_BEGIN(name) ((void)sizeof("" name))
#define HOPPER_TRACE_END(name) ((void)sizeof("" name))
#define HOPPER_TRACE_SCOPE(name) ((void)sizeof("" name))

#endif

#endif
