// Fills a register from the Unified Buffer. A 16-bit float is spread over 32-bit lanes, and converted there.
template <typename Wide, typename T>
__aicore__ inline void LoadWide(Reg::RegTensor<Wide>& dst, __ubuf__ T* src, Reg::MaskReg& mask)
{
    if constexpr (IsSameType<T, Wide>::value) {
        Reg::LoadAlign(dst, src);
    } else {
        static constexpr Reg::CastTrait widening = {Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                                    Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
        Reg::RegTensor<T> narrow;
        Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(narrow, src);
        Reg::Cast<Wide, T, widening>(dst, narrow, mask);
    }
}
{% if plan.stores_registers %}

template <typename Wide, typename T>
__aicore__ inline void StoreWide(__ubuf__ T* dst, Reg::RegTensor<Wide>& src, Reg::MaskReg& mask)
{
    if constexpr (IsSameType<T, Wide>::value) {
        Reg::StoreAlign(dst, src, mask);
    } else {
        static constexpr Reg::CastTrait narrowing = {Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                                     Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
        Reg::RegTensor<T> narrow;
        Reg::Cast<T, Wide, narrowing>(narrow, src, mask);
        Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(dst, narrow, mask);
    }
}
{% endif %}
