#ifndef LINEAR_SWISH_KERNEL_H
#define LINEAR_SWISH_KERNEL_H

#include "kernel_operator.h"
#include "lib/matmul_intf.h"

#include "linear_swish_tile.h"
#include "linear_swish_tiling_data.h"

namespace NsLinearSwish {
using namespace AscendC;

// Without intrinsicsCheck, a row of a matrix could have at most 65535 elements.
constexpr MatmulConfig CONFIG = GetNormalConfig(true);

// What the cube adds products in. The bias has this type too.
template <typename Factor>
struct SumOf {
    using Type = float;
};
template <>
struct SumOf<int8_t> {
    using Type = int32_t;
};

template <typename T, bool TRANSPOSE_A, bool TRANSPOSE_B>
class LinearSwishKernel {
    using Sum = typename SumOf<T>::Type;
    template <typename Element, bool TRANSPOSED = false>
    using Matrix = matmul::MatmulType<TPosition::GM, CubeFormat::ND, Element, TRANSPOSED>;
    using Wide = float; // the epilogue is computed in float and rounded once

public:
    matmul::Matmul<Matrix<T, TRANSPOSE_A>, Matrix<T, TRANSPOSE_B>, Matrix<Sum>, Matrix<Sum>, CONFIG> cube;

    __aicore__ inline void Init(GM_ADDR a, GM_ADDR b, GM_ADDR residual, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                const LinearSwishTilingData* tiling, TPipe* pipe)
    {
        tiling_ = tiling;
        aGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(a));
        bGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(b));
        residualGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(residual));
        biasGm_.SetGlobalBuffer(reinterpret_cast<__gm__ Sum*>(bias));
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
        const uint64_t blockLength = tiling->blockM * tiling->blockN;
        productGm_.SetGlobalBuffer(reinterpret_cast<__gm__ Sum*>(workspace) + GetBlockIdx() * blockLength);

        tileLength_ = tiling->tileRows * tiling->blockN;
        pipe->InitBuffer(productQueue_, BUFFER_NUM, tileLength_ * sizeof(Sum));
        pipe->InitBuffer(residualQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(yQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(workBuffer_, WORK_TILES * tileLength_ * sizeof(Wide));
    }

    __aicore__ inline void Process()
    {
        const uint64_t across = (tiling_->n + tiling_->blockN - 1) / tiling_->blockN;
        const uint64_t blocks = (tiling_->m + tiling_->blockM - 1) / tiling_->blockM * across;
        // With an odd number of workers, the last cube core has an idle vector core.
        const uint64_t first = GetBlockIdx() < tiling_->cores ? GetBlockIdx() : blocks;
        for (uint64_t index = first; index < blocks; index += tiling_->cores) {
            const uint64_t row = index / across * tiling_->blockM;
            const uint64_t column = index % across * tiling_->blockN;
            const Area block{row, column, Least(tiling_->m - row, tiling_->blockM),
                             Least(tiling_->n - column, tiling_->blockN)};
            Multiply(block);
            Finish(block);
        }
        cube.End();
    }

private:
    // A part of the result.
    struct Area {
        uint64_t row;
        uint64_t column;
        uint32_t rows;
        uint32_t columns;
    };

    __aicore__ static inline uint32_t Least(uint64_t left, uint32_t most)
    {
        return left < most ? left : most;
    }

    __aicore__ inline void Multiply(const Area& block)
    {
        const uint64_t k = tiling_->k;
        cube.SetOrgShape(tiling_->m, tiling_->n, k, k, tiling_->blockN); // the last is the result's pitch
        cube.SetSingleShape(block.rows, block.columns, k);
        cube.SetTensorA(aGm_[TRANSPOSE_A ? block.row : block.row * k], TRANSPOSE_A);
        cube.SetTensorB(bGm_[TRANSPOSE_B ? block.column * k : block.column], TRANSPOSE_B);
        if (tiling_->hasBias) {
            cube.SetBias(biasGm_[block.column]);
        }
        cube.IterateAll(productGm_);
    }

    // Meanwhile the cube core works for the other vector core.
    __aicore__ inline void Finish(const Area& block)
    {
        for (uint32_t done = 0; done < block.rows; done += tiling_->tileRows) {
            const Area tile{block.row + done, block.column, Least(block.rows - done, tiling_->tileRows), block.columns};
            CopyIn(productQueue_, productGm_[done * tiling_->blockN], tile, tiling_->blockN);
            CopyIn(residualQueue_, residualGm_[tile.row * tiling_->residualPitch + tile.column], tile,
                   tiling_->residualPitch);
            Compute(tile.rows * tiling_->blockN);
            CopyOut(tile);
        }
        // The next block goes to the same workspace.
        const event_t read = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::MTE2_S));
        SetFlag<HardEvent::MTE2_S>(read);
        WaitFlag<HardEvent::MTE2_S>(read);
    }

    // In the Unified Buffer every row is blockN long. This is what a tile leaves of that, in blocks of 32 bytes.
    template <typename Element>
    __aicore__ inline uint32_t UnusedBlocks(const Area& tile)
    {
        return (tiling_->blockN - tile.columns) * sizeof(Element) / 32;
    }

    template <typename Element>
    __aicore__ inline void CopyIn(TQue<TPosition::VECIN, 1>& queue, const GlobalTensor<Element>& source,
                                  const Area& tile, uint64_t pitch)
    {
        LocalTensor<Element> local = queue.template AllocTensor<Element>();
        const uint32_t bytes = tile.columns * sizeof(Element);
        const DataCopyPadExtParams<Element> noPadding{false, 0, 0, 0};
        if (pitch == 0) {
            for (uint32_t row = 0; row < tile.rows; ++row) {
                DataCopyPad(local[row * tiling_->blockN], source, DataCopyExtParams{1, bytes, 0, 0, 0}, noPadding);
            }
        } else {
            const uint32_t gap = pitch * sizeof(Element) - bytes;
            const DataCopyExtParams rows{static_cast<uint16_t>(tile.rows), bytes, gap, UnusedBlocks<Element>(tile), 0};
            DataCopyPad(local, source, rows, noPadding);
        }
        queue.EnQue(local);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<Sum> productLocal = productQueue_.template DeQue<Sum>();
        LocalTensor<T> residualLocal = residualQueue_.template DeQue<T>();
        LocalTensor<T> yLocal = yQueue_.template AllocTensor<T>();
        LocalTensor<Wide> productWide = WideView(productLocal, WorkTile(0));
        LocalTensor<Wide> residualWide = WideView(residualLocal, WorkTile(1));
        LocalTensor<Wide> yWide = WideView(yLocal, WorkTile(2));
        LocalTensor<Wide> t0 = WorkTile(3);
        if constexpr (!IsSameType<Sum, Wide>::value) {
            Cast(productWide, productLocal, RoundMode::CAST_RINT, count);
            PipeBarrier<PIPE_V>();
        }
        Widen(residualWide, residualLocal, count);

        // y = silu(product) + residual
        Muls(t0, productWide, -1.0f, count);
        PipeBarrier<PIPE_V>();
        Exp(t0, t0, count);
        PipeBarrier<PIPE_V>();
        Adds(t0, t0, 1.0f, count);
        PipeBarrier<PIPE_V>();
        Div(t0, productWide, t0, count);
        PipeBarrier<PIPE_V>();
        Add(yWide, t0, residualWide, count);
        PipeBarrier<PIPE_V>();

        Narrow(yLocal, yWide, count);
        yQueue_.EnQue(yLocal);
        productQueue_.FreeTensor(productLocal);
        residualQueue_.FreeTensor(residualLocal);
    }

    __aicore__ inline void CopyOut(const Area& tile)
    {
        LocalTensor<T> local = yQueue_.template DeQue<T>();
        const uint32_t bytes = tile.columns * sizeof(T);
        const uint32_t gap = tiling_->n * sizeof(T) - bytes;
        const DataCopyExtParams rows{static_cast<uint16_t>(tile.rows), bytes, UnusedBlocks<T>(tile), gap, 0};
        DataCopyPad(yGm_[tile.row * tiling_->n + tile.column], local, rows);
        yQueue_.FreeTensor(local);
    }

    __aicore__ inline LocalTensor<Wide> WorkTile(uint32_t index)
    {
        return workBuffer_.template Get<Wide>()[index * tileLength_];
    }

    const LinearSwishTilingData* tiling_ = nullptr;
    GlobalTensor<T> aGm_;
    GlobalTensor<T> bGm_;
    GlobalTensor<T> residualGm_;
    GlobalTensor<Sum> biasGm_;
    GlobalTensor<T> yGm_;
    GlobalTensor<Sum> productGm_; // this core's block of the product
    TQue<TPosition::VECIN, 1> productQueue_;
    TQue<TPosition::VECIN, 1> residualQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    TBuf<TPosition::VECCALC> workBuffer_;
    uint32_t tileLength_ = 0;
};
} // namespace NsLinearSwish

#endif // LINEAR_SWISH_KERNEL_H
