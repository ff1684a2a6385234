// Hands a request to CANN's matmul_tiling, which is compiled from the user's checkout under another namespace.
#include "opkit/host/canns_tiling.h"

#define matmul_tiling canns_matmul
#include "adv_api/matmul/bmm_tiling.h"
#include "adv_api/matmul/matmul_tiling.h"
#undef matmul_tiling

namespace {

using Request = matmul_tiling::MatmulApiTilingBase;
using AscendC::tiling::TCubeTiling;

// Both sides number their enumerators alike.
template <class Own> struct Converted {
    Own value;
    template <class Canns> operator Canns() const { return static_cast<Canns>(value); }
};
template <class Own> Converted<Own> canns(Own value) { return {value}; }

int32_t most(const Request::Range& range) { return range.most == INT32_MAX ? -1 : range.most; }
int32_t least(const Request::Range& range) { return range.least == 1 ? -1 : range.least; }

void describe(const Request& r, canns_matmul::MatmulApiTilingBase& to) {
    to.SetAType(canns(r.aType_.pos), canns(r.aType_.type), canns(r.aType_.dataType), r.aType_.isTrans);
    to.SetBType(canns(r.bType_.pos), canns(r.bType_.type), canns(r.bType_.dataType), r.bType_.isTrans);
    to.SetCType(canns(r.cType_.pos), canns(r.cType_.type), canns(r.cType_.dataType));
    to.SetBiasType(canns(r.biasType_.pos), canns(r.biasType_.type), canns(r.biasType_.dataType));
    if (const auto& scales = r.scales_[0]) to.SetScaleAType(canns(scales->pos), canns(scales->type), scales->isTrans);
    if (const auto& scales = r.scales_[1]) to.SetScaleBType(canns(scales->pos), canns(scales->type), scales->isTrans);
    to.SetOrgShape(r.orgM, r.orgN, r.orgKa, r.orgKb);
    to.SetShape(r.singleM, r.singleN, r.singleK);
    to.EnableBias(r.isBias), to.SetDequantType(canns(r.deqType)), to.SetMadType(canns(r.madType_));
    to.SetMatmulConfigParams(r.config_.mmConfigType, r.config_.enableL1CacheUB, canns(r.config_.scheduleType),
                             canns(r.traverse_), r.config_.enVecND2NZ);
    const auto& [m, n, k] = r.base_ranges_;
    to.SetSplitRange(most(m), most(n), most(k), least(m), least(n), least(k));
    to.SetFixSplit(r.fixed_[0], r.fixed_[1], r.fixed_[2]);
    auto& pool = to.bufferPool_;
    pool.l1Size = r.bufferPool_.l1Size, pool.l0CSize = r.bufferPool_.l0CSize, pool.ubSize = r.bufferPool_.ubSize;
    pool.l0ASize = r.bufferPool_.l0ASize, pool.l0BSize = r.bufferPool_.l0BSize, pool.btSize = r.bufferPool_.btSize;

    const TCubeTiling& t = r.result_;
    if (t.BatchNum > 0) to.SetBatchNum(t.BatchNum);
    if (r.has_normal_batches_)
        to.SetBatchInfoForNormal(t.ALayoutInfoB, t.BLayoutInfoB, t.ALayoutInfoS, t.BLayoutInfoS, t.ALayoutInfoD);
    if (t.ALayoutInfoB > 0)
        to.SetALayout(t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD);
    if (t.BLayoutInfoB > 0)
        to.SetBLayout(t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD);
    if (t.CLayoutInfoB > 0)
        to.SetCLayout(t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2);
}

void share_out(const Request& r, canns_matmul::MultiCoreMatmulTiling& to) {
    const auto& [m, n, k] = r.single_ranges_;
    to.SetDim(r.blockDim), to.EnableMultiCoreSplitK(r.enableSplitK_);
    to.SetSingleShape(r.singleCoreM, r.singleCoreN, r.singleCoreK);
    to.SetSingleRange(most(m), most(n), most(k), least(m), least(n), least(k));
    to.SetAlignSplit(m.multiple, n.multiple, k.multiple);
}

template <class Tiler> std::unique_ptr<Tiler> tiler_for(const Request& request) {
    if (request.has_platform_) return std::make_unique<Tiler>(*platform_ascendc::PlatformAscendCManager::GetInstance());
    if constexpr (std::is_constructible_v<Tiler, canns_matmul::PlatformInfo>) {
        if (const auto& given = request.given_platform_)
            return std::make_unique<Tiler>(canns_matmul::PlatformInfo{given->socVersion, given->l1Size, given->l0CSize,
                                                                      given->ubSize, given->l0ASize, given->l0BSize});
    }
    return std::make_unique<Tiler>();
}

template <class Tiler> int64_t ask(const Request& request, TCubeTiling& result) {
    const auto tiler = tiler_for<Tiler>(request);
    describe(request, *tiler);
    if constexpr (std::is_same_v<Tiler, canns_matmul::MultiCoreMatmulTiling>) share_out(request, *tiler);
    return tiler->GetTiling(result);
}

int64_t tile(const Request& request, TCubeTiling& result) {
    if (dynamic_cast<const matmul_tiling::BatchMatmulTiling*>(&request))
        return ask<canns_matmul::BatchMatmulTiling>(request, result);
    if (dynamic_cast<const matmul_tiling::MultiCoreMatmulTiling*>(&request))
        return ask<canns_matmul::MultiCoreMatmulTiling>(request, result);
    return ask<canns_matmul::MatmulApiTiling>(request, result);
}

const auto is_offered = opkit::host::canns_matmul_tiling = tile;

}  // namespace
