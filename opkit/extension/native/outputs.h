// From the arguments on PyTorch's stack to the shapes and dtypes of the results, for real and for fake tensors.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <array>

#include "opkit/extension/binding.h"

namespace opkit::extension {

class Dtypes {
public:
    explicit Dtypes(const Contents& contents) {
        numbers_.fill(-1);
        for (const auto& [name, number] : contents.dtypes) {
            const auto found = c10::getStringToDtypeMap().find(name);
            if (found != c10::getStringToDtypeMap().end()) numbers_[static_cast<size_t>(found->second)] = number;
        }
    }

    int number_of(at::ScalarType type) const {
        const int number = numbers_[static_cast<size_t>(type)];
        TORCH_CHECK_TYPE(number >= 0, "CANN has no dtype for ", type);
        return number;
    }

    at::ScalarType type_of(int number) const {
        const auto found = std::find(numbers_.begin(), numbers_.end(), number);
        TORCH_CHECK_TYPE(found != numbers_.end(), "PyTorch has no dtype for CANN's number ", number);
        return static_cast<at::ScalarType>(found - numbers_.begin());
    }

private:
    std::array<int, static_cast<size_t>(at::ScalarType::NumOptions)> numbers_;
};

// The owner of symbols for as long as it lives.
class Symbols : public Asker {
public:
    Symbols() : outer_(std::exchange(asker, this)) {}
    ~Symbols() { asker = outer_; }

    inference::Dim dim_of(const c10::SymInt& size) { return {term_of(size), true}; }
    c10::SymInt size_of(const inference::Dim& dim) const { return value_of(dim.term()); }

private:
    Term term_of(const c10::SymInt& size) {
        if (const auto number = size.maybe_as_int()) return {*number, 0};
        symbols_.push_back(size);
        return {0, static_cast<int64_t>(symbols_.size())};
    }

    c10::SymInt value_of(Term term) const {
        return term.symbol == 0 ? c10::SymInt(term.number) : symbols_[term.symbol - 1];
    }

    Term apply(Step step, Term left, Term right) override {
        const c10::SymInt a = value_of(left), b = value_of(right);
        switch (step) {
            case Step::add: return term_of(a + b);
            case Step::subtract: return term_of(a - b);
            case Step::multiply: return term_of(a * b);
            case Step::floor_divide: return term_of(a / b);
            case Step::remainder: return term_of(a % b);
            case Step::smaller: return term_of(a.min(b));
            case Step::larger: return term_of(a.max(b));
            case Step::equal: return {a == b, 0};
            default: return {a < b, 0};
        }
    }

    std::string text_of(int64_t symbol) override { return c10::str(symbols_[symbol - 1]); }
    void stop(const std::string& reason) override { throw inference::Refusal{reason, "", 0, false}; }

    Asker* outer_;
    std::vector<c10::SymInt> symbols_;
};

// Those of a tensor argument that may be absent or a list.
template <typename Visit> void each_tensor(const c10::IValue& value, Visit visit) {
    if (value.isTensor()) {
        if (value.toTensor().defined()) visit(value.toTensor());
    } else if (value.isList()) {
        for (const c10::IValue& item : value.toListRef()) each_tensor(item, visit);
    }
}

inline bool holds_tensors(const Slot& slot) { return slot.form == Form::tensor || slot.form == Form::tensors; }

class Outputs {
public:
    Outputs(const Binding& binding, const Dtypes& dtypes) : binding_(binding), dtypes_(dtypes) {}

    // Fills in `arguments`, and returns the row. `format_of` gives a tensor's format.
    template <typename Format>
    size_t infer(const c10::IValue* values, Symbols& symbols, inference::Arguments& arguments, Format format_of) const {
        arguments.resize(binding_.slots.size());
        for (size_t index = 0; index < arguments.size(); ++index) {
            const Slot& slot = binding_.slots[index];
            inference::Argument& argument = arguments[index];
            argument.clear();
            if (slot.place < 0) continue;
            if (!holds_tensors(slot)) {
                read_numbers(slot, values[slot.place], argument);
                continue;
            }
            each_tensor(values[slot.place], [&](const at::Tensor& tensor) {
                const c10::SymIntArrayRef sizes = tensor.sym_sizes();
                TORCH_CHECK_VALUE(sizes.size() <= inference::most_dimensions, slot.name, " has too many dimensions");
                inference::TensorFacts& facts = argument.tensors.emplace_back();
                facts.dtype = dtypes_.number_of(tensor.scalar_type());
                facts.format = format_of(tensor);
                for (const c10::SymInt& size : sizes) facts.dims[facts.rank++] = symbols.dim_of(size);
            });
        }
        return refusing([&] { return inference::infer(*binding_.definition, arguments); });
    }

    template <typename Work> std::invoke_result_t<Work> refusing(Work work) const {
        try {
            return work();
        } catch (const inference::Refusal& refusal) {
            const std::string file = refusal.file,
                              place = c10::str(" (", file.substr(file.find('/') + 1), ":", refusal.line, ")");
            TORCH_CHECK_VALUE(false, binding_.name,
                              refusal.is_of_the_call ? " refuses this call: " : " has no shapes for this call: ",
                              refusal.message, file.empty() ? "" : place,
                              refusal.is_of_the_call ? "" : ". State them in opkit.yaml, and bind it again.");
        }
    }

private:
    void read_numbers(const Slot& slot, const c10::IValue& value, inference::Argument& argument) const {
        if (value.isNone()) {
            if (slot.fallback) argument = *slot.fallback;
        } else if (slot.form == Form::text) {
            argument.text = value.toStringRef();
        } else if (slot.form == Form::dtype) {
            argument.integers.push_back(dtypes_.number_of(value.toScalarType()));
        } else {
            const c10::ArrayRef<c10::IValue> items = value.isList() ? value.toListRef() : c10::ArrayRef(&value, 1);
            const auto all = [&](auto test) { return std::all_of(items.begin(), items.end(), test); };
            const bool is_real = !all([](auto& item) { return item.isBool() || item.isInt() || item.isSymInt(); });
            argument.number_kind = is_real                                                           ? 'f'
                                   : !items.empty() && all([](auto& item) { return item.isBool(); }) ? 'b'
                                                                                                     : 'i';
            for (const c10::IValue& item : items) {
                if (is_real) {
                    argument.reals.push_back(item.isDouble() ? item.toDouble() : item.toScalar().toDouble());
                } else {
                    argument.integers.push_back(item.isInt() ? item.toInt() : item.toScalar().toLong());
                }
            }
        }
    }

    const Binding& binding_;
    const Dtypes& dtypes_;
};

}  // namespace opkit::extension
