// The dtypes and shapes of an operator's outputs. opkit.torch and a generated extension both get them here.
#pragma once

#include <string>
#include <vector>

#include "opkit/inference/size.h"

namespace opkit_gert {
class InferShapeContext;
class InferDataTypeContext;
}  // namespace opkit_gert

namespace opkit::inference {

using Dim = Size<int64_t>;
constexpr size_t most_dimensions = 25;

struct TensorFacts {
    int dtype = 0, format = 0;  // as ge::DataType and ge::Format
    size_t rank = 0;
    Dim dims[most_dimensions];
};

// What a call gives for an input, an attribute or an output. Numbers on the host are in `integers` or in `reals`.
struct Argument {
    std::vector<TensorFacts> tensors;
    char number_kind = 0;  // b, i or f; 0 for none
    std::vector<int64_t> integers;
    std::vector<double> reals;
    std::vector<int64_t> row_lengths;  // of a list of lists
    std::string text;

    void clear() {
        tensors.clear(), integers.clear(), reals.clear(), row_lengths.clear(), text.clear();
        number_kind = 0;
    }
    bool is_absent() const { return tensors.empty() && number_kind == 0; }
};
// Those of the inputs, of the attributes and of the outputs, in that order.
using Arguments = std::vector<Argument>;

enum class Arity { required, optional, dynamic };

struct Port {
    const char* name;
    Arity arity;
    std::vector<int> dtypes, formats;  // one for each row
    // Of an output:
    bool is_passed = false;  // by the caller, so that nothing is inferred
    int follows = -1;        // the input whose shape it has if InferShape gives none
    std::vector<Dim> (*shape_rule)(const Arguments&, int64_t position) = nullptr;
    int (*dtype_rule)(const Arguments&, int64_t position) = nullptr;
};

enum class AttributeType { integer, boolean, real, text, integers, booleans, reals, rows };
struct Attribute {
    const char* name;
    AttributeType type;
};

template <typename Context> struct Function {
    uint32_t (*run)(Context*) = nullptr;
    const char* file = "";
    int line = 0;
};
using ShapeFunction = Function<opkit_gert::InferShapeContext>;
using DtypeFunction = Function<opkit_gert::InferDataTypeContext>;

// For InferOutDataTypeSameWithFirstInput.
uint32_t like_first_input(opkit_gert::InferDataTypeContext* context);

struct Definition {
    const char* op_type;
    size_t rows;
    std::vector<Port> inputs;
    std::vector<Attribute> attributes;
    std::vector<Port> outputs;
    const ShapeFunction* infer_shape;
    const DtypeFunction* infer_dtype;
    bool takes_other_dtypes;  // a hand-written API may convert its inputs
    const char* soc_family;
};

// Why a call has no answer.
struct Refusal {
    std::string message;
    const char* file = "";
    int line = 0;
    bool is_of_the_call = true;  // else inference itself falls short, and a rule is the cure
};

// Fills in the arguments of the outputs that are not passed, and returns the row. Throws a Refusal.
size_t infer(const Definition& definition, Arguments& arguments);

// Numbers in the bytes of a dtype. Empty for a dtype that host code cannot be given.
std::string bytes_as(int dtype, const Argument& numbers);

}  // namespace opkit::inference
