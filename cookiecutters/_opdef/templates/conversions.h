// The tile in the type that the kernel computes in: `tile` itself, or else `spare`.
template <typename Wide, typename T>
__aicore__ inline LocalTensor<Wide> WideView(const LocalTensor<T>& tile, const LocalTensor<Wide>& spare)
{
    if constexpr (IsSameType<T, Wide>::value) {
        return tile;
    } else {
        return spare;
    }
}

{% set staging = ", const LocalTensor<half>& staging" if plan.has_bytes %}
{% if plan.has_bytes %}
// No instruction converts between 8-bit integers and float: they pass through half.
{% endif %}
template <typename Wide, typename T>
__aicore__ inline void Widen(const LocalTensor<Wide>& dst, const LocalTensor<T>& src, uint32_t count{{ staging }})
{
{% if plan.has_bytes %}
    if constexpr (sizeof(T) == 1) {
        Cast(staging, src, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Cast(dst, staging, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
    } else if constexpr (!IsSameType<T, Wide>::value) {
{% else %}
    if constexpr (!IsSameType<T, Wide>::value) {
{% endif %}
        Cast(dst, src, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
    }
}

template <typename Wide, typename T>
__aicore__ inline void Narrow(const LocalTensor<T>& dst, const LocalTensor<Wide>& src, uint32_t count{{ staging }})
{
    if constexpr (IsSameType<T, half>::value) {
        // Rounds to nearest, and is the mode that every chip has for half.
        Cast(dst, src, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
{% if plan.has_bytes %}
    } else if constexpr (sizeof(T) == 1) {
        Cast(staging, src, RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Cast(dst, staging, RoundMode::CAST_ROUND, count);
        PipeBarrier<PIPE_V>();
{% endif %}
    } else if constexpr (!IsSameType<T, Wide>::value) {
        Cast(dst, src, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
    }
}
