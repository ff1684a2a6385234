// Loads and stores. Each exists under its name of today, and under the older one that starts with DataCopy.
#pragma once

#include "opkit/reg/masks.h"

#define OPKIT_AT(name, address) \
    opkit::kernel::Transfer { #name, site, (const void*)(address) }
#define OPKIT_PLUS(address, bytes) ((const uint8_t*)(address) + (bytes))

namespace opkit::kernel {

template <class T> void advance(T*& address, int64_t bytes) {
    keep_scalar((void*)&address, sizeof address);
    address = (T*)OPKIT_PLUS(address, bytes);
}

// The address of an access with a stride, which goes before it or comes after it.
template <AscendC::Reg::PostLiteral mode, class T> const void* stepped(T*& address, int64_t bytes) {
    if (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return OPKIT_PLUS(address, bytes);
    advance(address, bytes);
    return OPKIT_PLUS(address, -bytes);
}

}  // namespace opkit::kernel

namespace AscendC::Reg {

// The three ways to give an address: the template parameter, the pointer, what follows it, and the address.
#define OPKIT_NOTHING()
#define OPKIT_POST_MODE() PostLiteral post,
#define OPKIT_STRIDE() int32_t stride,
#define OPKIT_OFFSET() AddrReg offset,
#define OPKIT_ADDRESS_FORMS(define, name, unit)                                                                     \
    define(name, OPKIT_NOTHING, T*, OPKIT_NOTHING, address)                                                         \
    define(name, OPKIT_POST_MODE, T*&, OPKIT_STRIDE, opkit::kernel::stepped<post>(address, stride * int64_t{unit})) \
    define(name, OPKIT_NOTHING, T*, OPKIT_OFFSET, OPKIT_PLUS(address, offset.offset))

#define OPKIT_LOAD(name, mode, Pointer, more, at)                                                                  \
    template <class T = DefaultType, mode() LoadDist dist = LoadDist::DIST_NORM, class U>                          \
    void name(U& dst, Pointer address, more() OPKIT_SITE) {                                                        \
        OPKIT_REG_STATED(name, T, U);                                                                              \
        static_assert(dist < LoadDist::DIST_DINTLV_B8, "opkit: Reg::" #name " needs two registers for this mode"); \
        opkit::kernel::load_register(OPKIT_AT(name, at), OPKIT_REGISTER(dst), nullptr, dist);                      \
    }                                                                                                              \
    template <class T = DefaultType, mode() LoadDist dist, class U>                                                \
    void name(U& dst0, U& dst1, Pointer address, more() OPKIT_SITE) {                                              \
        OPKIT_REG_STATED(name, T, U);                                                                              \
        static_assert(dist >= LoadDist::DIST_DINTLV_B8, "opkit: Reg::" #name " needs one register for this mode"); \
        opkit::kernel::load_register(OPKIT_AT(name, at), OPKIT_REGISTER(dst0), &dst1, dist);                       \
    }

#define OPKIT_STORE(name, mode, Pointer, more, at)                                                                 \
    template <class T = DefaultType, mode() StoreDist dist = StoreDist::DIST_NORM, class U>                        \
    void name(Pointer address, U& src, more() MaskReg& mask, OPKIT_SITE) {                                         \
        OPKIT_REG_STATED(name, T, U);                                                                              \
        static_assert(dist < StoreDist::DIST_INTLV_B8, "opkit: Reg::" #name " needs two registers for this mode"); \
        opkit::kernel::store_register(OPKIT_AT(name, at), OPKIT_REGISTER(src), nullptr, dist, mask);               \
    }                                                                                                              \
    template <class T = DefaultType, mode() StoreDist dist, class U>                                               \
    void name(Pointer address, U& src0, U& src1, more() MaskReg& mask, OPKIT_SITE) {                               \
        OPKIT_REG_STATED(name, T, U);                                                                              \
        static_assert(dist >= StoreDist::DIST_INTLV_B8, "opkit: Reg::" #name " needs one register for this mode"); \
        opkit::kernel::store_register(OPKIT_AT(name, at), OPKIT_REGISTER(src0), &src1, dist, mask);                \
    }

#define OPKIT_LOAD_MASK(name, mode, Pointer, more, at)             \
    template <class T, mode() MaskDist dist = MaskDist::DIST_NORM> \
    void name(MaskReg& dst, Pointer address, more() OPKIT_SITE) {  \
        opkit::kernel::load_mask(OPKIT_AT(name, at), dst, dist);   \
    }
#define OPKIT_STORE_MASK(name, mode, Pointer, more, at)            \
    template <class T, mode() MaskDist dist = MaskDist::DIST_NORM> \
    void name(Pointer address, MaskReg& src, more() OPKIT_SITE) {  \
        opkit::kernel::store_mask(OPKIT_AT(name, at), src, dist);  \
    }

#define OPKIT_BLOCKS(name, function, operands)                                                            \
    template <class T = DefaultType, DataCopyMode, class U>                                               \
    void name(operands(T*), uint32_t block_stride, MaskReg& mask, OPKIT_SITE) {                           \
        OPKIT_REG_STATED(name, T, U);                                                                     \
        opkit::kernel::function(OPKIT_AT(name, address), OPKIT_REGISTER(tensor), block_stride, mask);     \
    }                                                                                                     \
    template <class T = DefaultType, DataCopyMode, PostLiteral post, class U>                             \
    void name(operands(T*&), uint32_t block_stride, uint32_t stride, MaskReg& mask, OPKIT_SITE) {         \
        OPKIT_REG_STATED(name, T, U);                                                                     \
        const int64_t blocks = post == PostLiteral::POST_MODE_UPDATE ? int16_t(stride) : int64_t{stride}; \
        opkit::kernel::function(OPKIT_AT(name, opkit::kernel::stepped<post>(address, blocks * 32)),       \
                                OPKIT_REGISTER(tensor), block_stride, mask);                              \
    }
#define OPKIT_INTO_REGISTER(Pointer) U &tensor, Pointer address
#define OPKIT_INTO_MEMORY(Pointer) Pointer address, U &tensor

#define OPKIT_ALIGNED(load, store)                       \
    OPKIT_ADDRESS_FORMS(OPKIT_LOAD, load, sizeof(T))     \
    OPKIT_ADDRESS_FORMS(OPKIT_STORE, store, sizeof(T))   \
    OPKIT_ADDRESS_FORMS(OPKIT_LOAD_MASK, load, 1)        \
    OPKIT_ADDRESS_FORMS(OPKIT_STORE_MASK, store, 1)      \
    OPKIT_BLOCKS(load, load_blocks, OPKIT_INTO_REGISTER) \
    OPKIT_BLOCKS(store, store_blocks, OPKIT_INTO_MEMORY)
OPKIT_ALIGNED(LoadAlign, StoreAlign)
OPKIT_ALIGNED(DataCopy, DataCopy)

#define OPKIT_UPDATING class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE
#define OPKIT_UNALIGNED(begin, load, store, end)                                                                       \
    template <class T> void begin(UnalignReg& rest, T* address, const AddrReg& offset = {}) {                          \
        opkit::kernel::begin_unaligned_loads(rest, OPKIT_PLUS(address, offset.offset));                                \
    }                                                                                                                  \
    template <OPKIT_UPDATING, class U> void load(U& dst, UnalignReg& rest, T*& address, uint32_t count, OPKIT_SITE) {  \
        OPKIT_REG_STATED(load, T, U);                                                                                  \
        opkit::kernel::load_unaligned(OPKIT_AT(load, address), OPKIT_REGISTER(dst), &rest, count * sizeof(T));         \
        opkit::kernel::advance(address, count* int64_t{sizeof(T)});                                                    \
    }                                                                                                                  \
    template <class T = DefaultType, class U> void load(U& dst, UnalignReg& rest, T* address, OPKIT_SITE) {            \
        OPKIT_REG_STATED(load, T, U);                                                                                  \
        opkit::kernel::load_unaligned(OPKIT_AT(load, address), OPKIT_REGISTER(dst), &rest, sizeof dst);                \
    }                                                                                                                  \
    template <class T = DefaultType, class U>                                                                          \
    void load(U& dst, UnalignReg& rest, T*& address, AddrReg& offset, uint32_t, OPKIT_SITE) {                          \
        opkit::kernel::load_unaligned(OPKIT_AT(load, OPKIT_PLUS(address, offset.offset)), OPKIT_REGISTER(dst), &rest,  \
                                      offset.step);                                                                    \
    }                                                                                                                  \
    template <OPKIT_UPDATING, class U> void store(T*& address, U& src, UnalignReg& rest, uint32_t count, OPKIT_SITE) { \
        OPKIT_REG_STATED(store, T, U);                                                                                 \
        opkit::kernel::store_unaligned(OPKIT_AT(store, address), OPKIT_REGISTER(src), &rest, count * sizeof(T));       \
        if (post == PostLiteral::POST_MODE_UPDATE) opkit::kernel::advance(address, count* int64_t{sizeof(T)});         \
    }                                                                                                                  \
    template <OPKIT_UPDATING, class U>                                                                                 \
    void store(T*& address, U& src, UnalignReg& rest, AddrReg& offset, OPKIT_SITE) {                                   \
        opkit::kernel::store_unaligned(OPKIT_AT(store, OPKIT_PLUS(address, offset.offset)), OPKIT_REGISTER(src),       \
                                       &rest, offset.step);                                                            \
    }                                                                                                                  \
    template <OPKIT_UPDATING, class U> void store(T* address, U& src, UnalignReg& rest, OPKIT_SITE) {                  \
        OPKIT_REG_STATED(store, T, U);                                                                                 \
        opkit::kernel::store_squeezed(OPKIT_AT(store, address), OPKIT_REGISTER(src), rest,                             \
                                      post == PostLiteral::POST_MODE_UPDATE);                                          \
    }                                                                                                                  \
    template <class T> void store(T*& address, MaskReg& src, UnalignReg& rest, OPKIT_SITE) {                           \
        opkit::kernel::store_mask_unaligned(OPKIT_AT(store, address), src, sizeof(T), rest);                           \
        opkit::kernel::advance(address, sizeof src / sizeof(T));                                                       \
    }                                                                                                                  \
    template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                                               \
    void end(T*& address, UnalignReg& rest, int32_t count, OPKIT_SITE) {                                               \
        opkit::kernel::end_unaligned_stores(#end, rest, site);                                                         \
        if (post == PostLiteral::POST_MODE_UPDATE) opkit::kernel::advance(address, count* int64_t{sizeof(T)});         \
    }                                                                                                                  \
    template <class T> void end(T*&, UnalignReg& rest, AddrReg&, OPKIT_SITE) {                                         \
        opkit::kernel::end_unaligned_stores(#end, rest, site);                                                         \
    }                                                                                                                  \
    template <class T> void end(T*, UnalignReg& rest, OPKIT_SITE) {                                                    \
        opkit::kernel::end_unaligned_stores(#end, rest, site);                                                         \
    }
OPKIT_UNALIGNED(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
OPKIT_UNALIGNED(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)

template <class T = DefaultType, class U> void Load(U& dst, T* address, OPKIT_SITE) {
    OPKIT_REG_STATED(Load, T, U);
    opkit::kernel::load_unaligned(OPKIT_AT(Load, address), OPKIT_REGISTER(dst), nullptr, 0);
}

template <class T = DefaultType, class U> void Store(T* address, U& src, uint32_t count = 256 / sizeof(T), OPKIT_SITE) {
    OPKIT_REG_STATED(Store, T, U);
    opkit::kernel::store_unaligned(OPKIT_AT(Store, address), OPKIT_REGISTER(src), nullptr, count * sizeof(T));
}

#define OPKIT_REQUIRE_INDEXES(name, bytes, Indexes)                                              \
    static_assert(std::is_unsigned_v<OPKIT_ELEMENT(Indexes)> &&                                  \
                      (bytes == 8 ? Indexes::size >= 4 : Indexes::size == (bytes == 4 ? 4 : 2)), \
                  "opkit: Reg::" #name                                                           \
                  " takes uint16_t indexes for elements of up to 16 bits, and else uint32_t ones")
#define OPKIT_INDEXED(gather, gather_block, scatter)                                                                  \
    template <class T = DefaultType, class Element, class Index = DefaultType, class U, class V>                      \
    void gather(U& dst, Element* base, V& indexes, MaskReg& mask, OPKIT_SITE) {                                       \
        OPKIT_REG_STATED(gather, T, U);                                                                               \
        OPKIT_REQUIRE_INDEXES(gather, sizeof(Element), V);                                                            \
        opkit::kernel::gather_elements(OPKIT_AT(gather, base), sizeof(Element), OPKIT_REGISTER(dst),                  \
                                       OPKIT_REGISTER(indexes), mask);                                                \
    }                                                                                                                 \
    template <class T = DefaultType, class U, class V>                                                                \
    void gather_block(U& dst, T* base, V& offsets, MaskReg& mask, OPKIT_SITE) {                                       \
        opkit::kernel::gather_blocks(OPKIT_AT(gather_block, base), OPKIT_REGISTER(dst), OPKIT_REGISTER(offsets),      \
                                     mask);                                                                           \
    }                                                                                                                 \
    template <class T = DefaultType, class Index = DefaultType, class U, class V>                                     \
    void scatter(T* base, U& src, V& indexes, MaskReg& mask, OPKIT_SITE) {                                            \
        OPKIT_REG_STATED(scatter, T, U);                                                                              \
        OPKIT_REQUIRE_INDEXES(scatter, sizeof(T), V);                                                                 \
        opkit::kernel::scatter_elements(OPKIT_AT(scatter, base), OPKIT_REGISTER(src), OPKIT_REGISTER(indexes), mask); \
    }
OPKIT_INDEXED(Gather, GatherB, Scatter)
OPKIT_INDEXED(DataCopyGather, DataCopyGatherB, DataCopyScatter)

}  // namespace AscendC::Reg
