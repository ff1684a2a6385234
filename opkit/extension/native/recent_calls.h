// What inference gave for an operator's last calls. A model repeats a few shapes, layer after layer.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>

#include "opkit/extension/outputs.h"

namespace opkit::extension {

class RecentCalls {
public:
    struct Entry {
        std::vector<int64_t> key;  // empty until it holds an answer
        inference::Arguments arguments;
        size_t row = 0;
    };

    // The key is all that inference can see of a call.
    void start_key() { key_.clear(); }
    void end_argument() { key_.push_back(INT64_MIN); }

    void add(const at::Tensor& tensor, int format) {
        const c10::IntArrayRef sizes = tensor.sizes();
        key_.push_back(static_cast<int64_t>(sizes.size()) << 32 | format << 8 | static_cast<int>(tensor.scalar_type()));
        for (int64_t size : sizes) key_.push_back(size);
    }

    void add(const c10::IValue& value) {
        if (value.isInt()) {
            add_pair('i', value.toInt());
        } else if (value.isBool()) {
            add_pair('b', value.toBool());
        } else if (value.isDouble()) {
            const double real = value.toDouble();
            add_pair('f', 0);
            memcpy(&key_.back(), &real, sizeof real);
        } else if (value.isString()) {
            add_pair('s', value.toStringRef().size());
            key_.insert(key_.end(), value.toStringRef().begin(), value.toStringRef().end());
        } else if (value.isList()) {
            add_pair('l', value.toListRef().size());
            for (const c10::IValue& item : value.toListRef()) add(item);
        } else {
            TORCH_CHECK_TYPE(value.isNone(), "CANN cannot be given a ", value.tagKind());
        }
    }

    // `infer` fills in the arguments and returns the row. It is called unless the key is a recent one.
    template <typename Infer> const Entry& find(Infer infer) {
        uint64_t hash = 0;
        for (int64_t word : key_) hash = hash * 31 + word;
        for (size_t index = 0; index < std::min(seen_, kept); ++index) {
            if (hashes_[index] == hash && entries_[index].key == key_) return entries_[index];
        }
        const size_t index = seen_++ % kept;
        Entry& oldest = entries_[index];
        oldest.key.clear();
        oldest.row = infer(oldest.arguments);
        oldest.key.swap(key_);
        hashes_[index] = hash;
        return oldest;
    }

private:
    static constexpr size_t kept = 16;

    void add_pair(char kind, int64_t number) { key_.push_back(kind), key_.push_back(number); }

    std::vector<int64_t> key_;
    std::array<Entry, kept> entries_;
    std::array<uint64_t, kept> hashes_ = {};
    size_t seen_ = 0;
};

// Lends a kernel's RecentCalls to one call. A call on another thread meanwhile starts with none.
class Loan {
public:
    explicit Loan(std::atomic<RecentCalls*>& shelf) : shelf_(shelf), lent_(shelf.exchange(nullptr)) {
        if (lent_ == nullptr) lent_ = new RecentCalls;
    }
    Loan(const Loan&) = delete;
    ~Loan() { delete shelf_.exchange(lent_); }
    RecentCalls* operator->() const { return lent_; }

private:
    std::atomic<RecentCalls*>& shelf_;
    RecentCalls* lent_;
};

}  // namespace opkit::extension
