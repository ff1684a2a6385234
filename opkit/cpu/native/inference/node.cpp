#include "opkit/inference/node.h"

#include "opkit/glue/float_formats.h"

namespace opkit::inference {

template <typename T, typename Convert> static std::string packed(const Argument& numbers, Convert convert) {
    std::string bytes;
    const auto append = [&](auto number) {
        const T value = convert(number);
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    };
    for (int64_t number : numbers.integers) append(number);
    for (double number : numbers.reals) append(number);
    return bytes;
}

template <typename T> static std::string packed(const Argument& numbers) {
    return packed<T>(numbers, [](auto number) {
        if (std::is_integral_v<T> && !std::is_same_v<T, bool> &&
            static_cast<decltype(number)>(static_cast<T>(number)) != number) {
            throw Refusal{std::to_string(number) + " does not fit the dtype of its input"};
        }
        return static_cast<T>(number);
    });
}

std::string bytes_as(int dtype, const Argument& numbers) {
    switch (dtype) {
        case ge::DT_BOOL: return packed<bool>(numbers);
        case ge::DT_INT8: return packed<int8_t>(numbers);
        case ge::DT_UINT8: return packed<uint8_t>(numbers);
        case ge::DT_INT16: return packed<int16_t>(numbers);
        case ge::DT_UINT16: return packed<uint16_t>(numbers);
        case ge::DT_INT32: return packed<int32_t>(numbers);
        case ge::DT_UINT32: return packed<uint32_t>(numbers);
        case ge::DT_INT64: return packed<int64_t>(numbers);
        case ge::DT_UINT64: return packed<uint64_t>(numbers);
        case ge::DT_FLOAT: return packed<float>(numbers);
        case ge::DT_DOUBLE: return packed<double>(numbers);
        case ge::DT_FLOAT16: return packed<uint16_t>(numbers, opkit::numbers::half_format::encode);
        case ge::DT_BF16: return packed<uint16_t>(numbers, opkit::numbers::bfloat16_format::encode);
        default:
            throw Refusal{"numbers cannot be given as " + ge::TypeUtils::DataTypeToSerialString(ge::DataType(dtype))};
    }
}

}  // namespace opkit::inference

namespace opkit::host {

using inference::Argument;
using inference::AttributeType;
using inference::bytes_as;

template <typename T> static T& next_of(std::deque<T>& items, size_t& used) {
    return ++used > items.size() ? items.emplace_back() : items[used - 1];
}

void Call::set(const inference::Definition& definition, const inference::Arguments& arguments, size_t row) {
    node.type_ = definition.op_type;
    node.attrs_.values_.clear();
    kept_bytes_ = kept_lists_ = 0;
    const Argument* const attributes = &arguments[definition.inputs.size()];
    set(node.input_ports_, node.inputs_, definition.inputs, arguments.data(), row);
    for (size_t index = 0; index < definition.attributes.size(); ++index)
        add(definition.attributes[index], attributes[index]);
    set(node.output_ports_, node.outputs_, definition.outputs, attributes + definition.attributes.size(), row);
    for (gert::Tensor& output : node.outputs_) {
        output.shape_.MutableOriginShape() = {};
        output.shape_.MutableOriginShape().unset_ = true;
    }
}

// Code that reads a dimension past the rank finds zero, as it does in a new shape.
void Call::set(gert::Shape& shape, const Dim* dims, size_t rank) {
    for (size_t axis = 0; axis < std::max(rank, shape.rank_); ++axis)
        shape.dims_[axis] = axis < rank ? dims[axis] : Dim();
    shape.rank_ = rank;
    shape.given_ = (1u << rank) - 1;
}

void Call::set(std::vector<gert::AnchorInstanceInfo>& anchors, std::vector<gert::Tensor>& tensors,
               const std::vector<inference::Port>& ports, const Argument* argument, size_t row) {
    anchors.resize(ports.size());
    size_t count = 0;
    for (size_t index = 0; index < ports.size(); ++index, ++argument) {
        const inference::Port& port = ports[index];
        const auto next = [&](int dtype, const Dim* dims, size_t rank, const void* values) {
            if (count == tensors.size()) tensors.emplace_back();
            gert::Tensor& tensor = tensors[count++];
            tensor.name_ = port.name;
            tensor.dtype_ = static_cast<ge::DataType>(dtype);
            tensor.format_.format_ = static_cast<ge::Format>(port.formats[row]);
            tensor.on_host_ = values != nullptr;
            tensor.data_ = values;
            set(tensor.shape_.MutableOriginShape(), dims, rank);
            set(tensor.shape_.MutableStorageShape(), dims, rank);
        };
        anchors[index].start_ = count;
        for (const auto& facts : argument->tensors) next(facts.dtype, facts.dims, facts.rank, nullptr);
        if (argument->number_kind != 0) {
            const Dim length = argument->integers.size() + argument->reals.size();
            next(port.dtypes[row], &length, 1, keep(bytes_as(port.dtypes[row], *argument)));
        }
        anchors[index].count_ = count - anchors[index].start_;
    }
    tensors.resize(count);
}

void Call::add(const inference::Attribute& attribute, const Argument& argument) {
    const auto numbers = [&](ge::DataType dtype) { return keep(bytes_as(dtype, argument)); };
    const auto list = [&](ge::DataType dtype) {
        return list_of(numbers(dtype), argument.integers.size() + argument.reals.size());
    };
    const auto put = [&](const void* value, Kind kind) {
        node.attrs_.values_.push_back({value, kind, attribute.name});
    };
    switch (attribute.type) {
        case AttributeType::integer: return put(numbers(ge::DT_INT64), Kind::Integer);
        case AttributeType::boolean: return put(numbers(ge::DT_BOOL), Kind::Integer);
        case AttributeType::real: return put(numbers(ge::DT_FLOAT), Kind::Real);
        case AttributeType::text: return put(argument.text.c_str(), Kind::Text);
        case AttributeType::integers: return put(list(ge::DT_INT64), Kind::IntegerList);
        case AttributeType::booleans: return put(list(ge::DT_BOOL), Kind::List);
        case AttributeType::reals: return put(list(ge::DT_FLOAT), Kind::RealList);
        case AttributeType::rows: break;
    }
    std::vector<gert::ContinuousVector> rows;
    const int64_t* items = argument.integers.data();
    for (int64_t length : argument.row_lengths) rows.push_back(*list_of(std::exchange(items, items + length), length));
    put(list_of((next_of(lists_, kept_lists_) = std::move(rows)).data(), argument.row_lengths.size()), Kind::List);
}

// Operators read a bool or a float through wider types, and on the device find zeros there. Some also take a
// list for a shape without a look at its length.
const void* Call::keep(const std::string& bytes) {
    std::string& kept = next_of(bytes_, kept_bytes_);
    return kept.assign(bytes).append(sizeof(int64_t) * inference::most_dimensions, '\0').data();
}

gert::ContinuousVector* Call::list_of(const void* items, size_t count) {
    std::vector<gert::ContinuousVector>& kept = next_of(lists_, kept_lists_);
    kept.resize(1);
    gert::ContinuousVector& list = kept.front();
    list.size_ = count;
    list.data_ = items;
    return &list;
}

}  // namespace opkit::host

const void* gert::Tensor::GetAddr(const char* file, int line) const {
    if (on_host_) return data_;
    const char* const reason = " are read here, and the host has them only if the definition gives it ValueDepend";
    throw opkit::inference::Refusal{std::string("the values of ") + name_ + reason, file, line, false};
}
