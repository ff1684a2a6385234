// The calls of a Matmul object.
#include <tuple>

#include "opkit/matmul/jobs.h"

namespace opkit::kernel {
inline namespace matmul_family {
namespace {

// With two masters, both kinds of core run the kernel, and these flags join them.
constexpr uint16_t operands_ready_flag = 9;
constexpr uint32_t whole_group_mode = 2, most_clients = 4;

// Whether this core does the object's work, or has it done.
bool is_active(const MatmulSetup& setup) {
    return is_on_cube() == (!setup.is_client || setup.config.enableMixDualMaster);
}

void check_tiling(const Call& call, const MatmulSetup& setup) {
    const auto& t = setup.tiling;
    const auto fits = [&](const char* tile, int64_t bits, int32_t copies, Space space) {
        const int64_t bytes = bits / 8 * greatest(copies, 1);
        require(bytes <= capacity_of(space), call, "%s takes %" PRId64 " bytes, and %s has %u", tile, bytes,
                name_of(space), capacity_of(space));
    };
    fits("baseM * baseK", int64_t{t.baseM} * t.baseK * setup.a.bits, 1, Space::L0A);
    fits("baseN * baseK", int64_t{t.baseN} * t.baseK * setup.b.bits, 1, Space::L0B);
    fits("baseM * baseN * dbL0C", int64_t{t.baseM} * t.baseN * 32, t.dbL0C, Space::L0C);
    const int64_t of_a = setup.a.space == Space::L1 ? 0 : int64_t{t.baseM} * t.depthA1 * setup.a.bits;
    const int64_t of_b = setup.b.space == Space::L1 ? 0 : int64_t{t.baseN} * t.depthB1 * setup.b.bits;
    if (setup.a.layout == LayoutMode::NONE) fits("depthA1 and depthB1 tiles", (of_a + of_b) * t.baseK, 1, Space::L1);
}

Product product_of(const Call& call, const MatmulSetup& setup) {
    if (setup.number == 0)
        stop("api-constraint", call.site, "%s: the object has no tiling; call Init, or give one to REGIST_MATMUL_OBJ",
             call.api);
    if (setup.is_client && setup.served_as == 0)
        stop("api-constraint", call.site, "%s never returns: REGIST_MATMUL_OBJ has not named this object", call.api);
    const auto& t = setup.tiling;
    if (t.baseM <= 0 || t.baseN <= 0 || t.baseK <= 0 || setup.m < 0 || setup.n < 0 || setup.k < 0) {
        stop("api-constraint", call.site,
             "%s: the shape is %" PRId64 " by %" PRId64 " by %" PRId64 ", in tiles of %d by %d by %d", call.api,
             setup.m, setup.n, setup.k, t.baseM, t.baseN, t.baseK);
    }
    check_tiling(call, setup);
    for (const MatmulOperand* operand : {&setup.a, &setup.b}) {
        const char* const name = operand == &setup.a ? "A" : "B";
        if (!operand->is_set) stop("api-constraint", call.site, "%s: SetTensor%s was not called", call.api, name);
        require(!operand->is_transposed || operand->may_transpose, call,
                "%s is transposed, and the ISTRANS of its MatmulType is false", name);
    }
    require(!setup.bias.is_set || t.isBias, call, "there is a bias, and the tiling was made without one");
    const Pitches pitches = pitches_of(setup);
    for (const auto& [operand, pitch] : {std::pair{&setup.a, pitches.a}, {&setup.b, pitches.b}}) {
        const bool is_copied_by_rows = operand->space == Space::GM && operand->format == CubeFormat::ND;
        require(
            pitch <= UINT16_MAX || !is_copied_by_rows || setup.config.intrinsicsCheck || architecture().cube_takes_nz,
            call, "a row of %s has %" PRId64 " elements; above 65535 the MatmulConfig needs intrinsicsCheck",
            operand == &setup.a ? "A" : "B", pitch);
    }
    return {setup, call.api, call.site};
}

uint8_t* room_for_sums(const MatmulSetup& setup) {
    std::vector<uint8_t>& sums = progression_of(setup).sums;
    sums.resize(round_up(setup.tiling.baseM, side) * round_up(setup.tiling.baseN, side) * 4);
    return sums.data();
}

// Operands in a client's Unified Buffer leave it as a copy would.
void hand_over(const Call& api, const MatmulSetup& setup) {
    if (is_on_cube()) return;
    if (setup.a.space == Space::UB || setup.b.space == Space::UB ||
        (setup.bias.is_set && setup.bias.space == Space::UB))
        order(api, Pipe::V, Pipe::MTE3);
    send_message(api);
}

void before_result(const Call& api, const MatmulOutput& output) {
    if (!is_on_cube() && output.tensor.local.space == Space::UB && architecture().cube_reaches_ub)
        order(api, Pipe::V, Pipe::MTE2);
}

void after_result(const Call& api, Space space) {
    if (is_on_cube()) return;
    await_answer(api);
    if (space == Space::UB) order(api, Pipe::MTE2, Pipe::V);
}

void all_tiles(const Product& product, MatmulOutput output, bool adds) {
    const MatmulSetup& setup = product.setup;
    for (int64_t index = 0; index < product.tile_count(); ++index) {
        const Tile tile = product.tile_at(index);
        if (!product.is_wanted(tile)) continue;
        if (setup.c.space == Space::L0C) {
            const uint64_t bytes = round_up(tile.rows, side) * round_up(tile.columns, side) * 4;
            touch({"IterateAll", core->site, Pipe::M}, "C", output.tensor.local, bytes, Access::Write);
            product.compute(tile, adds, output.tensor.local.data);
            output.tensor = moved(output.tensor, bytes);
            continue;
        }
        product.compute(tile, adds, room_for_sums(setup));
        product.write(tile, room_for_sums(setup), output);
        if (output.is_packed)
            output.tensor = moved(output.tensor, int64_t{setup.tiling.baseM} * setup.tiling.baseN * setup.c.bits / 8);
    }
}

void submit(const Call& api, const MatmulSetup& setup, Job job, const MatmulOutput& output) {
    if (is_on_cube()) return job.run();
    hand_over(api, setup);
    if (setup.is_for_pair) meet_other_vector(api);
    if (setup.is_for_pair && core->sub_block == 1) job.run = [] {};
    before_result(api, output);
    // What comes from the Unified Buffer is copied at once.
    const bool cannot_wait = setup.a.space == Space::UB || setup.b.space == Space::UB || setup.bias.space == Space::UB;
    const Completion completion = job.completion;
    post(std::move(job));
    if (completion == Completion::Now || cannot_wait) finish_jobs();
    if (completion != Completion::Now) return;
    if (setup.is_for_pair) meet_other_vector(api);
    after_result(api, output.tensor.local.space);
}

// How the matrices of a batch lie, and which one each product takes.
struct Batched {
    int64_t b, s, n, g, d;

    // From one matrix to the next, in elements. It sets the pitch.
    int64_t step(const MatmulOperand& operand, int64_t rows, int64_t columns, int64_t& pitch) const {
        if (operand.format == CubeFormat::NZ || operand.space == Space::L1)
            return (pitch = round_up(rows, side)) * round_up(columns, operand.bits == 8 ? 32 : side);
        const bool is_padded = operand.format == CubeFormat::ND_ALIGN || operand.space == Space::UB;
        const int64_t width = is_padded ? round_up(columns, per_block(operand.bits)) : columns;
        if (operand.layout != LayoutMode::BSNGD && operand.layout != LayoutMode::SBNGD) return rows * (pitch = width);
        pitch = (is_padded ? width : d) * n * g * (operand.layout == LayoutMode::SBNGD ? b : 1);
        return width;
    }

    int64_t index(int64_t product, const Batched& other, LayoutMode layout, int64_t own_count, int64_t count) const {
        if (layout == LayoutMode::NORMAL) return product / (count / own_count);
        if (g == 1 && other.g != 1) return product / other.g;
        if (n == 1 && other.n != 1) return product % other.g + product / (other.g * other.n);
        if (b == 1 && other.b != 1) return product % (other.g * other.n) + product / (other.g * other.n * other.b);
        return product;
    }

    // Where the matrices of a later round of IterateNBatch begin.
    int64_t start(int64_t first, LayoutMode layout) const {
        if (layout == LayoutMode::SBNGD) return first * d;
        return layout == LayoutMode::BSNGD ? (first / (n * g) * s * n * g + first % (n * g)) * d : first * s * d;
    }
};

void all_batches(Product product, const MatmulOutput& output, const MatmulBatch& batch, int64_t round) {
    const MatmulSetup first = product.setup;
    const auto& t = first.tiling;
    const Batched of_a{t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
    const Batched of_b{t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
    const Batched of_c{t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2};
    const int64_t count = greatest(batch.of_a, batch.of_b),
                  summed = of_c.g == 1 ? greatest<int64_t>(greatest(of_a.g, of_b.g), 1) : 1;
    const auto [m, n, k] = std::tuple{first.m, first.n, first.k};
    int64_t step_a =
        of_a.step(first.a, first.a.is_transposed ? k : m, first.a.is_transposed ? m : k, product.pitches.a);
    int64_t step_b =
        of_b.step(first.b, first.b.is_transposed ? n : k, first.b.is_transposed ? k : n, product.pitches.b);
    int64_t pitch_c, step_c = of_c.step(first.c, m, n, pitch_c);
    if (first.c.layout == LayoutMode::BSNGD || first.c.layout == LayoutMode::SBNGD) product.pitches.c = pitch_c;
    if (batch.step_a) step_a = batch.step_a;
    if (batch.step_b) step_b = batch.step_b;
    const auto at = [](const Anywhere& tensor, int64_t element) {
        return moved(tensor, element * tensor.local.bits / 8);
    };
    for (int64_t i = 0; i < count; ++i) {
        MatmulSetup& setup = product.setup;
        setup.a.tensor = at(first.a.tensor, of_a.start(round * batch.of_a, first.a.layout) +
                                                of_a.index(i, of_b, first.a.layout, batch.of_a, count) * step_a);
        setup.b.tensor = at(first.b.tensor, of_b.start(round * batch.of_b, first.b.layout) +
                                                of_b.index(i, of_a, first.b.layout, batch.of_b, count) * step_b);
        if (first.config.isBiasBatch) setup.bias.tensor = at(first.bias.tensor, (round * count + i) / summed * n);
        MatmulOutput own = output;
        own.tensor = at(output.tensor, of_c.start(round * count / summed, first.c.layout) + i / summed * step_c);
        if (i % summed > 0) own.atomic = 1, setup.bias.is_set = false;
        all_tiles(product, own, batch.adds);
        setup.bias.is_set = first.bias.is_set;
    }
}

}  // namespace

void open_matmul(MatmulSetup& setup, Site) {
    if (setup.number == 0) setup.number = add_object();
    const auto& t = setup.tiling;
    setup.whole_m = t.M, setup.whole_n = setup.pitch_c = t.N, setup.whole_ka = t.Ka, setup.whole_kb = t.Kb;
    setup.m = t.singleCoreM, setup.n = t.singleCoreN, setup.k = t.singleCoreK;
    setup.starts_anew = true;
}

void open_client(MatmulSetup& setup, Site site) {
    const Call call("REGIST_MATMUL_OBJ", site, Pipe::S);
    if (!core->cube)
        stop("api-unavailable", site, "REGIST_MATMUL_OBJ needs a cube core, and the kernel's type gives it none");
    if (request->task_ratio == 0)
        stop("api-unavailable", site,
             "on a cube core alone, Matmul needs `#define ASCENDC_CUBE_ONLY` before its header");
    setup.served_as = add_client(setup.callbacks);
    setup.sub_block = core->sub_block;
    require(setup.served_as <= most_clients, call, "at most %u objects are allowed", most_clients);
}

bool iterate(MatmulSetup& setup, bool is_synchronous, bool adds, const Local* sums, Site site) {
    if (!is_active(setup)) return false;
    const Call api("Iterate", site, Pipe::S);
    if (setup.starts_anew || setup.number == 0) {
        auto product = std::make_unique<Product>(product_of(api, setup));
        Progression& fresh = progression_of(setup);
        fresh.product = std::move(product), fresh.computed = fresh.taken = 0, fresh.is_asynchronous = !is_synchronous,
        fresh.adds = adds;
        setup.starts_anew = false;
        hand_over(api, setup);
    }
    Progression& state = progression_of(setup);
    if (!state.product || state.computed >= state.product->tile_count()) return false;
    const Tile tile = state.product->tile_at(state.computed++);
    if (state.is_asynchronous) return true;
    finish_jobs();
    state.product->called_from(api.api, site);
    const uint64_t bytes = round_up(tile.rows, side) * round_up(tile.columns, side) * 4;
    if (sums) touch({api.api, site, Pipe::M}, "localCmatrix", *sums, bytes, adds ? Access::Update : Access::Write);
    if (state.product->is_wanted(tile)) state.product->compute(tile, adds, sums ? sums->data : room_for_sums(setup));
    return true;
}

void take_tile(MatmulSetup& setup, const MatmulOutput& given, bool waits, Site site) {
    if (!is_active(setup) || setup.c.space == Space::L0C) return;
    const Call api("GetTensorC", site, Pipe::S);
    Progression* const state = setup.number ? &progression_of(setup) : nullptr;
    if (!state || !state->product ||
        (state->is_asynchronous ? state->taken >= state->product->tile_count() : state->computed == 0))
        stop("api-constraint", site, "GetTensorC never returns: no Iterate has made a tile for it");
    finish_jobs();
    Product& product = *state->product;
    const Tile tile = product.tile_at(state->is_asynchronous ? state->taken++ : state->computed - 1);
    if (!product.is_wanted(tile)) return;
    MatmulOutput output = given;
    product.called_from(api.api, site);
    // These may be set after Iterate.
    product.setup.has_quant_word = setup.has_quant_word, product.setup.quant_word = setup.quant_word;
    product.setup.has_quant_words = setup.has_quant_words, product.setup.quant_words = setup.quant_words;
    if (state->is_asynchronous) {
        require(setup.workspace.data || architecture().cube_reaches_ub, api,
                "after Iterate<false> it needs SetWorkspace");
        output.is_packed |= !output.tensor.is_global() && setup.workspace.data;
        product.compute(tile, state->adds, room_for_sums(setup));
    }
    if (!is_on_cube()) send_message(api), before_result(api, output);
    product.write(tile, room_for_sums(setup), output);
    after_result(api, waits ? output.tensor.local.space : Space::GM);
}

Global take_tile_in_workspace(MatmulSetup& setup, Site site) {
    Global tile{setup.c.type, setup.c.bits, setup.workspace.data, setup.workspace.origin,
                uint64_t(setup.tiling.baseM) * setup.tiling.baseN};
    if (!is_active(setup) || setup.number == 0) return tile;
    tile.data += progression_of(setup).taken * tile.size * tile.bits / 8;
    take_tile(setup, {tile, 0, true}, true, site);
    return tile;
}

void iterate_all(MatmulSetup& setup, const MatmulOutput& given, Completion completion, bool is_idle, Site site) {
    const Call api("IterateAll", site, Pipe::S);
    const bool has_two_masters = setup.is_client && setup.config.enableMixDualMaster;
    if (has_two_masters && !is_on_cube()) {
        before_result(api, given);
        set_cross_core_flag({api.api, site, given.tensor.is_global() ? Pipe::MTE3 : Pipe::MTE2}, whole_group_mode,
                            operands_ready_flag);
        if (completion == Completion::Now) await_matmul(api.api, setup, site);
    }
    if (!is_active(setup)) return;
    if (has_two_masters) wait_cross_core_flag(api, whole_group_mode, operands_ready_flag);
    // Only a client's server packs the tiles.
    const MatmulOutput output{given.tensor, given.atomic, given.is_packed && !is_on_cube()};
    Job job{setup.number, completion, api.api, site, [] {}};
    if (!is_idle) {
        const Product product = product_of(api, setup);
        job.run = [product, output] { all_tiles(product, output, false); };
        const uint64_t size = setup.c.bits / 8;
        if (output.tensor.is_global() && !output.is_packed && setup.c.format == CubeFormat::ND && product.pitches.c > 0)
            job.result = output.tensor.global.data, job.rows = setup.m, job.pitch = product.pitches.c * size,
            job.row_bytes = setup.n * size;
    }
    setup.starts_anew = true;
    submit(api, setup, std::move(job), output);
    if (has_two_masters && completion != Completion::Never)
        set_cross_core_flag({api.api, site, Pipe::Fix}, whole_group_mode, setup.served_as - 1);
}

void iterate_batch(MatmulSetup& setup, const MatmulOutput& output, const MatmulBatch& batch, Completion completion,
                   Site site) {
    if (!is_active(setup)) return;
    const Call api(batch.rounds ? "IterateNBatch" : "IterateBatch", site, Pipe::S);
    if (batch.of_a == 0 || batch.of_b == 0 || greatest(batch.of_a, batch.of_b) % least(batch.of_a, batch.of_b) != 0)
        stop("api-constraint", site, "%s: the batches are %u and %u; one must be a multiple of the other", api.api,
             batch.of_a, batch.of_b);
    const Product product = product_of(api, setup);
    MatmulOutput typed = output;
    typed.tensor.local.type = setup.c.type, typed.tensor.local.bits = setup.c.bits;
    progression_of(setup).taken = 0;
    const auto run = [product, typed, batch] {
        for (uint32_t round = 0; round < greatest(batch.rounds, 1u); ++round) all_batches(product, typed, batch, round);
    };
    submit(api, setup, {setup.number, completion, api.api, site, run}, typed);
}

Global take_batch(MatmulSetup& setup, uint32_t batches, Site site) {
    Global result{setup.c.type, setup.c.bits, setup.workspace.data, setup.workspace.origin,
                  uint64_t{batches} * setup.tiling.singleCoreM * setup.tiling.singleCoreN};
    if (!is_active(setup) || setup.number == 0) return result;
    finish_jobs();
    await_answer({"GetBatchTensorC", site, Pipe::S});
    result.data += progression_of(setup).taken++ * result.size * result.bits / 8;
    return result;
}

void await_matmul(const char* name, MatmulSetup& setup, Site site) {
    if (is_on_cube() || !setup.is_client) return;
    const Call api(name, site, Pipe::S);
    if (setup.config.enableMixDualMaster) return wait_cross_core_flag(api, whole_group_mode, setup.served_as - 1);
    if (setup.number == 0 || !finish_one(setup))
        stop("flag-never-set", site, "%s never returns: no asynchronous call of this object has asked to be waited for",
             name);
    if (setup.is_for_pair) meet_other_vector(api);
    after_result(api, setup.c.space);
}

}  // namespace matmul_family
}  // namespace opkit::kernel
