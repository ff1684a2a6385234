// Matmul: on a cube core as MatmulImpl, and on a vector core as the client of one.
#pragma once

#include "opkit/cube/instructions.h"
#include "opkit/machine/sync.h"
#include "opkit/matmul/engine.h"

namespace AscendC {

using OpkitCopyOut = void(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using OpkitCopyIn = void(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);

template <OpkitCopyOut* copy_out = nullptr, OpkitCopyIn* copy_a = nullptr, OpkitCopyIn* copy_b = nullptr>
struct MatmulCallBackFunc {
    static constexpr OpkitCopyOut* DataCopyOutPtr = copy_out;
    static constexpr OpkitCopyIn *CopyA1Ptr = copy_a, *CopyB1Ptr = copy_b;
};

enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };

template <class T> struct GetMmDstType {
    using Type = std::conditional_t<SupportType<T, int8_t, int4b_t>(), int32_t, float>;
};
template <class T> using GetDstType = GetMmDstType<T>;

constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsGM(TPosition position) { return GetPhyType(position) == Hardware::GM; }

namespace Impl::Detail {
#define OPKIT_POLICY(name, what)                                                  \
    template <const auto&, class...> struct name {                                \
        using OpkitPolicy = name;                                                 \
        static constexpr auto opkit_kind = opkit::kernel::MatmulPolicyKind::what; \
    };
OPKIT_POLICY(MatmulPolicy, Whole)
OPKIT_POLICY(MatmulWithScalePolicy, Whole)
OPKIT_POLICY(NBuffer33MatmulPolicy, Whole)
OPKIT_POLICY(TrianUpperMatmulPolicy, Upper)
OPKIT_POLICY(TrianLowerMatmulPolicy, Lower)
OPKIT_POLICY(SplitMMatmulPolicy, HalvedRows)
OPKIT_POLICY(SplitNMatmulPolicy, HalvedColumns)
#undef OPKIT_POLICY
}  // namespace Impl::Detail

}  // namespace AscendC

#define OPKIT_MATMUL_PARAMETERS                                                       \
    class A, class B, class C, class Bias = C, const auto& options = CFG_NORM,        \
                                     class Callbacks = AscendC::MatmulCallBackFunc<>, \
                                     template <const auto&, class...>                 \
                                     class Policy = AscendC::Impl::Detail::MatmulPolicy

namespace opkit::kernel::products {

using AscendC::GlobalTensor, AscendC::LocalTensor;

template <class Described> constexpr MatmulOperand operand_of() {
    using T = typename Described::T;
    return {type_of<T>, bits_of<T>, space_of(Described::pos), Described::format, Described::layout, Described::isTrans};
}

template <class Described, class = void> inline constexpr CubeFormat format_of_scales = CubeFormat::ND;
template <class Described>
inline constexpr CubeFormat format_of_scales<Described, std::void_t<decltype(Described::scaleFormat)>> =
    Described::scaleFormat;

// What both kinds of object have.
template <bool is_client, OPKIT_MATMUL_PARAMETERS> class Object {
    using Rules = Policy<options, void, A, B, C, Bias>;
    static_assert(std::is_same_v<typename Rules::OpkitPolicy, Rules>,
                  "opkit: a custom Matmul policy is out of scope for the CPU runtime");
    static_assert(!AscendC::ToMatmulConfig(options).intraBlockPartSum,
                  "opkit: Matmul's intraBlockPartSum is out of scope for the CPU runtime");

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;
    using DstT = typename C::T;
    static constexpr bool enableMixDualMaster = AscendC::ToMatmulConfig(options).enableMixDualMaster;

    MatmulSetup setup{AscendC::ToMatmulConfig(options),
                      Rules::opkit_kind,
                      is_client,
                      is_client&& A::ibShare&& B::ibShare,
                      {as<decltype(MatmulCallbacks::copy_out)>(Callbacks::DataCopyOutPtr),
                       {as<CopyIn>(Callbacks::CopyA1Ptr), as<CopyIn>(Callbacks::CopyB1Ptr)}},
                      operand_of<A>(),
                      operand_of<B>(),
                      operand_of<C>(),
                      operand_of<Bias>()};

    OPKIT_CUBE void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr, OPKIT_SITE) {
        setup.tiling = tiling ? *tiling : TCubeTiling{};
        if constexpr (std::is_same_v<std::decay_t<decltype(options)>, MatmulApiStaticTiling>) {
#define OPKIT_OVERRIDE(type, name) \
    if (options.name != -1) setup.tiling.name = options.name;
            OPKIT_CUBE_FIELDS(OPKIT_OVERRIDE)
#undef OPKIT_OVERRIDE
        }
        open_matmul(setup, site);
    }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int pitch_c = 0) {
        setup.whole_m = m, setup.whole_n = n, setup.whole_ka = ka, setup.whole_kb = kb, setup.pitch_c = pitch_c;
    }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        if (m != -1) setup.m = m;
        if (n != -1) setup.n = n;
        if (k != -1) setup.k = k;
    }

#define OPKIT_SET_TENSOR(name, operand, T)                                 \
    void name(const GlobalTensor<T>& tensor, bool is_transposed = false) { \
        set(setup.operand, tensor.view, is_transposed);                    \
    }                                                                      \
    void name(const LocalTensor<T>& tensor, bool is_transposed = false) {  \
        set(setup.operand, tensor.view, is_transposed);                    \
    }
    OPKIT_SET_TENSOR(SetTensorA, a, typename A::T)
    OPKIT_SET_TENSOR(SetTensorB, b, typename B::T)
    OPKIT_SET_TENSOR(SetBias, bias, typename Bias::T)
#undef OPKIT_SET_TENSOR
    void SetTensorA(typename A::T scalar) { set(setup.a, {}, false), setup.a.scalar = scalar; }
    template <class Tensor> void SetTensorScaleA(const Tensor& scales, bool is_transposed = false) {
        set(setup.scales[0], scales.view, is_transposed), setup.scales[0].format = format_of_scales<A>;
    }
    template <class Tensor> void SetTensorScaleB(const Tensor& scales, bool is_transposed = true) {
        set(setup.scales[1], scales.view, is_transposed), setup.scales[1].format = format_of_scales<B>;
    }
    void DisableBias() { setup.bias.is_set = false; }
    void ClearBias() { DisableBias(); }

    void SetQuantScalar(uint64_t word) {
        setup.quant_word = word, setup.has_quant_word = true, setup.has_quant_words = false;
    }
    template <class Tensor> void SetQuantVector(const Tensor& words) {
        setup.quant_words = words.view, setup.has_quant_words = true;
    }
    void SetHF32(bool is_on = false, int32_t to_zero = 0) {
        setup.rounds_to_hf32 = is_on, setup.ties_go_to_zero = to_zero;
    }
    void SetUserDefInfo(uint64_t info) { setup.info = info; }
    template <class T> void SetSelfDefineData(T data) {
        static_assert(sizeof data <= sizeof setup.data,
                      "opkit: SetSelfDefineData of a struct is out of scope for the CPU runtime");
        setup.data = (uint64_t)data;
    }
    void SetSubBlockIdx(uint8_t index) { setup.sub_block = index; }
    uint8_t GetSubBlockIdx() const { return setup.sub_block; }
    void SetBatchNum(int32_t of_a, int32_t of_b) { setup.batches_a = of_a, setup.batches_b = of_b; }
    template <class T> void SetWorkspace(const GlobalTensor<T>& workspace) { setup.workspace = workspace.view; }
    template <class T> void SetWorkspace(const T* address, int) { SetWorkspace(global_at(const_cast<T*>(address))); }
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
    void End() {}
    OPKIT_REFUSE("the cube API Matmul::", SetAntiQuantScalar)
    OPKIT_REFUSE("the cube API Matmul::", SetAntiQuantVector)
    OPKIT_REFUSE("the cube API Matmul::", SetSparseIndex)
    OPKIT_REFUSE("the cube API Matmul::", SetNBatchOutNum)

    template <bool sync = true> bool Iterate(bool adds = false, OPKIT_SITE) {
        return iterate(setup, sync || !is_client, adds, nullptr, site);
    }
    template <bool sync = true, class T> bool Iterate(bool adds, const LocalTensor<T>& sums, OPKIT_SITE) {
        return iterate(setup, true, adds, &sums.view, site);
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& c, uint8_t atomic = 0, bool is_packed = false, OPKIT_SITE) {
        take_tile(setup, {c.view, atomic, is_packed}, true, site);
    }
    template <bool sync = true>
    void GetTensorC(const LocalTensor<DstT>& c, uint8_t = 0, bool is_packed = false, OPKIT_SITE) {
        take_tile(setup, {c.view, 0, is_packed}, true, site);
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& c, const LocalTensor<DstT>& copy, uint8_t atomic = 0,
                    bool is_packed = false, OPKIT_SITE) {
        GetTensorC(c, atomic, is_packed, site);
        fetch(copy, c, copy.GetSize(), site);
    }
    template <bool sync = true> GlobalTensor<DstT> GetTensorC(uint8_t = 0, bool = false, OPKIT_SITE) {
        return {take_tile_in_workspace(setup, site)};
    }

    template <bool sync = true>
    void IterateAll(const GlobalTensor<DstT>& c, uint8_t atomic = 0, bool is_packed = false, bool is_awaited = false,
                    bool is_idle = false, OPKIT_SITE) {
        iterate_all(setup, {c.view, atomic, is_packed}, completion(sync, is_awaited), is_idle, site);
    }
    template <bool sync = true>
    void IterateAll(const LocalTensor<DstT>& c, uint8_t = 0, bool = false, bool is_awaited = false, OPKIT_SITE) {
        iterate_all(setup, {c.view}, completion(sync, is_awaited), false, site);
    }
    void WaitIterateAll(OPKIT_SITE) { await_matmul("WaitIterateAll", setup, site); }

protected:
    static constexpr Completion completion(bool sync, bool is_awaited) {
        return sync ? Completion::Now : is_awaited ? Completion::AtWait : Completion::Never;
    }

    static void fetch(const LocalTensor<DstT>& to, const GlobalTensor<DstT>& from, uint32_t count, Site site) {
        AscendC::DataCopy(to, from, count, site);
        const auto id = AscendC::TPipe::FetchEventID(AscendC::HardEvent::MTE2_V, site);
        set_flag(PIPE_MTE2, PIPE_V, id, site);
        wait_flag(PIPE_MTE2, PIPE_V, id, site);
    }

private:
    using CopyIn = std::remove_extent_t<decltype(MatmulCallbacks::copy_in)>;
    template <class To, class From> static To as(From function) { return reinterpret_cast<To>(function); }

    void set(MatmulOperand& operand, const Anywhere& tensor, bool is_transposed) {
        operand.tensor = tensor, operand.is_transposed = is_transposed;
        operand.is_set = setup.starts_anew = true;
    }
};

}  // namespace opkit::kernel::products

namespace AscendC {

template <OPKIT_MATMUL_PARAMETERS>
class MatmulImpl : public opkit::kernel::products::Object<false, A, B, C, Bias, options, Callbacks, Policy> {
public:
    template <class Tensor>
    void IterateBatch(const Tensor& c, bool adds, uint8_t atomic, bool is_packed, uint32_t step_a = 0,
                      uint32_t step_b = 0, uint32_t = 0, OPKIT_SITE) {
        iterate_batch(this->setup, {c.view, atomic, is_packed},
                      {this->setup.batches_a, this->setup.batches_b, step_a, step_b, adds},
                      opkit::kernel::Completion::Now, site);
    }
};

template <OPKIT_MATMUL_PARAMETERS>
class MatmulClient : public opkit::kernel::products::Object<true, A, B, C, Bias, options, Callbacks, Policy> {
    using T = typename C::T;

public:
    template <bool sync = true, bool is_awaited = false, class Tensor>
    void IterateBatch(const Tensor& c, uint32_t of_a, uint32_t of_b, bool is_packed, uint32_t step_a = 0,
                      uint32_t step_b = 0, uint32_t = 0, bool adds = false, uint8_t atomic = 0, OPKIT_SITE) {
        iterate_batch(this->setup, {c.view, atomic, is_packed}, {of_a, of_b, step_a, step_b, adds},
                      this->completion(sync, is_awaited), site);
    }
    template <bool sync = true, bool is_awaited = false>
    void IterateNBatch(uint32_t rounds, uint32_t of_a, uint32_t of_b, bool is_packed, uint32_t step_a = 0,
                       uint32_t step_b = 0, uint32_t = 0, bool adds = false, uint8_t atomic = 0, OPKIT_SITE) {
        iterate_batch(this->setup, {this->setup.workspace, atomic, is_packed},
                      {of_a, of_b, step_a, step_b, adds, rounds}, this->completion(sync, is_awaited), site);
    }
    void WaitIterateBatch(OPKIT_SITE) { await_matmul("WaitIterateBatch", this->setup, site); }

    template <bool = false> GlobalTensor<T> GetBatchTensorC(uint32_t of_a, uint32_t of_b, bool = false, OPKIT_SITE) {
        return {take_batch(this->setup, of_a > of_b ? of_a : of_b, site)};
    }
    template <bool = false>
    void GetBatchTensorC(const LocalTensor<T>& c, uint32_t of_a, uint32_t of_b, bool = false, OPKIT_SITE) {
        static_assert(
            C::layout != LayoutMode::BSNGD && C::layout != LayoutMode::SBNGD && C::format != CubeFormat::ND_ALIGN,
            "opkit: GetBatchTensorC into the Unified Buffer in this layout is out of scope for the CPU runtime");
        const GlobalTensor<T> result = GetBatchTensorC(of_a, of_b, false, site);
        this->fetch(c, result, result.GetSize(), site);
    }
    template <bool = false, class... Arguments> auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC(arguments...);
    }

    void AsyncGetTensorC(const LocalTensor<T>& c, OPKIT_SITE) {
        take_tile(this->setup, {c.view, 0, true}, false, site);
    }
    void WaitGetTensorC(OPKIT_SITE) {
        const auto id = TPipe::FetchEventID(HardEvent::MTE2_V, site);
        set_flag(PIPE_MTE2, PIPE_V, id, site);
        wait_flag(PIPE_MTE2, PIPE_V, id, site);
    }
};

}  // namespace AscendC

namespace matmul = AscendC;

namespace opkit::kernel::products {

inline void register_objects(Site) {}

// Each object may be followed by its tiling.
template <class Object, class... Rest> void register_objects(Site site, Object& object, Rest&&... rest);

template <class Tiling, class... Rest> const TCubeTiling* first_of(Tiling* tiling, Rest&&...) {
    return (const TCubeTiling*)tiling;
}
template <class... Rest> const TCubeTiling* first_of(std::nullptr_t, Rest&&...) { return nullptr; }
template <class T, class = void> inline constexpr bool is_object = false;
template <class T> inline constexpr bool is_object<T, std::void_t<decltype(std::declval<T>().setup)>> = true;
template <class... Arguments> inline constexpr bool starts_with_tiling = false;
template <class First, class... Rest> inline constexpr bool starts_with_tiling<First, Rest...> = !is_object<First>;

template <class Object, class... Rest> void register_objects(Site site, Object& object, Rest&&... rest) {
    if constexpr (is_object<Object>) {
        if (object.setup.is_client) open_client(object.setup, site);
        if constexpr (starts_with_tiling<Rest...>) object.Init(first_of(rest...), nullptr, site);
    }
    register_objects(site, rest...);
}

// Whether the kernel ends here on this core. A cube core would only serve its vector cores from now on, and they do
// that work here.
template <class First, class... Rest> bool ends_at_registration(const First& first, const Rest&...) {
    return first.setup.is_client ? is_cube_core() && !first.enableMixDualMaster : !is_cube_core();
}

}  // namespace opkit::kernel::products

#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                      \
    opkit::kernel::products::register_objects(opkit::kernel::Site(__FILE__, __LINE__), __VA_ARGS__); \
    if (opkit::kernel::products::ends_at_registration(__VA_ARGS__)) return
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
