// An asset's name is its source's, then for a part a '#' and the part's name. Either may have a '#' of its own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>

namespace galley {

struct NameSplit {
    std::string_view source;
    /// Empty for the source as a whole.
    std::string_view part;

    friend bool operator==(const NameSplit&, const NameSplit&) = default;
};

/// Every way to read a name as a source and a part: the whole name first, and then ever shorter sources.
class NameSplits {
public:
    using value_type = NameSplit;
    using difference_type = std::ptrdiff_t;

    explicit NameSplits(std::string_view name) : name_(name), source_size_(name.size()) {}

    [[nodiscard]] NameSplits begin() const { return *this; }
    [[nodiscard]] static std::default_sentinel_t end() { return {}; }

    NameSplit operator*() const {
        return {.source = name_.substr(0, source_size_),
                .part = name_.substr(std::min(source_size_ + 1, name_.size()))};
    }
    NameSplits& operator++() {
        // A part has a name, so a last '#' belongs to what precedes it.
        source_size_ = name_.substr(0, std::min(source_size_, name_.size() - 1)).rfind('#');
        return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const {
        return source_size_ == 0 || source_size_ == std::string_view::npos;
    }

private:
    std::string_view name_;
    std::size_t source_size_;
};

}  // namespace galley
