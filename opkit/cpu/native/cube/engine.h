// What the cube's APIs call. On a vector core, those for the cube's memories do nothing.
#pragma once

#include "opkit/cube/parameters.h"
#include "opkit/machine/engine.h"

namespace opkit::kernel {

// A tensor in either kind of memory.
struct Anywhere {
    Local local{Type::Other, Space::GM, 0};
    Global global{};

    Anywhere() = default;
    Anywhere(const Local& tensor) : local(tensor) {}
    Anywhere(const Global& tensor) : local{tensor.type, Space::GM, tensor.bits}, global(tensor) {}
    bool is_global() const { return local.space == Space::GM; }
};

struct NzCopy {
    NdLayout<uint32_t, uint64_t> layout;
    bool is_by_columns = false, has_small_blocks = false;
};

// How sums leave L0C.
struct Drain : FixpipeFields {
    AscendC::CO2Layout layout = AscendC::CO2Layout::ROW_MAJOR;
    bool strides_in_blocks = false;  // of an Nz result
    uint32_t count = 1, next_source_rows = 0, next_destination = 0, row_step = 1;
    const Local* scales = nullptr;
    // For the Unified Buffer: 1 halves the rows between the vector cores, and 2 the columns.
    uint8_t halves = 0, sub_block = 0;
};

inline namespace nz_family {
void copy_to_nz(const Local& dst, const Anywhere& src, const NzCopy& copy, Site site);
void copy_from_nz(const Global& dst, const Local& src, const AscendC::Nz2NdParamsFull& copy, Site site);
}  // namespace nz_family

inline namespace cube_family {

void load_fractals(const Local& dst, const Anywhere& src, const AscendC::LoadData2DParams& params, Site site);
void load_fractals(const Local& dst, const Anywhere& src, const AscendC::LoadData2DParamsV2& params, Site site);
void load_scales(const Local& dst, const Local& src, const AscendC::LoadData2DMxParams& params, Site site);
void load_transposed(const Local& dst, const Local& src, const AscendC::LoadData2dTransposeParams& params, Site site);
void load_transposed(const Local& dst, const Local& src, const AscendC::LoadData2dTransposeParamsV2& params, Site site);
void fill_fractals(const Local& dst, uint32_t repeats, uint32_t blocks, uint32_t gap, const void* value, Site site);

void set_image(const uint8_t* pads, uint16_t height, uint16_t width, bool of_right);
void set_image_padding(const void* value, uint32_t bytes);
void set_image_repeats(const AscendC::LoadDataRepeatParam& repeats);
void set_image_boundary(uint32_t bytes);
// Unless `has_step`, the step between columns of fractals follows from the window.
void load_image(const Local& dst, const Local& src, const ImageWindow& window, bool has_step, Site site);
ImageWindow window_of(const AscendC::LoadData3DParamsV2Pro& params);

void set_hf32(bool is_on);
void set_hf32_ties(bool go_to_zero);
void multiply_fractals(const Local& dst, const Local& a, const Local& b, const Local* bias,
                       const AscendC::MmadParams& params, bool is_scaled, Site site);

void fixpipe(const char* api, const Anywhere& dst, const Local& src, const Drain& drain, Site site);
// The registers that DataCopy from L0C reads.
Drain& drain_registers();
void set_drain_scales(const Local& scales, bool clears_unit_flags);

}  // namespace cube_family
}  // namespace opkit::kernel
