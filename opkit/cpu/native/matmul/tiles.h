// One tile of a product: its operands in, and its results out.
#pragma once

#include "opkit/cube/fractals.h"
#include "opkit/matmul/engine.h"

namespace opkit::kernel {
inline namespace matmul_family {

// A part of the product, in elements.
struct Tile {
    int64_t row, column, rows, columns, first_k, depth;
};

// A client's cube core works apart from all its pipes. The pipe that a vector core lacks stands for it.
inline Pipe reading_pipe() { return is_on_cube() ? Pipe::MTE2 : Pipe::Fix; }

// From one row of a matrix to the next, or for fractals from one column of them to the next, in rows.
struct Pitches {
    int64_t a, b, c;
};
Pitches pitches_of(const MatmulSetup& setup);

class Product {
public:
    Product(const MatmulSetup& setup, const char* api, Site site)
        : setup(setup), pitches(pitches_of(setup)), api_(api), site_(site) {}

    MatmulSetup setup;
    Pitches pitches;

    int64_t tile_count() const;
    Tile tile_at(int64_t index) const;
    bool is_wanted(const Tile& tile) const;
    // `sums` has room for the tile in the layout of L0C.
    void compute(const Tile& tile, bool adds, uint8_t* sums) const;
    void write(const Tile& tile, uint8_t* sums, const MatmulOutput& output) const;
    void called_from(const char* api, Site site) { api_ = api, site_ = site; }

private:
    const char* api_;
    Site site_;

    Sums sums_of(const Tile& tile, uint8_t* data) const;
    Floats read_operand(int which, int64_t line, int64_t lines, int64_t first_k, int64_t depth,
                        std::vector<float>& values) const;
    std::vector<uint64_t> quant_words(const Tile& tile) const;
    void write_by_callback(const Tile& tile, const Sums& sums, const Anywhere& to, const Drain& drain) const;
};

// Those that the cube core registered, which are compiled for it.
MatmulCallbacks callbacks_of(const MatmulSetup& setup);

}  // namespace matmul_family
}  // namespace opkit::kernel
