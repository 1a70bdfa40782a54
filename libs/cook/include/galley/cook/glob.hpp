#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley::cook {

/// A pattern for source names. `*` and `?` stay inside a name and `**` is any number of
/// folders. A pattern with no slash before its end matches at any depth; one that matches a folder matches all it
/// holds. Case and Unicode normal form are ignored.
class Glob {
public:
    explicit Glob(std::string pattern);

    /// `folded_name` has been through galley::folded.
    [[nodiscard]] bool matches(std::string_view folded_name) const;

    [[nodiscard]] const std::string& pattern() const { return pattern_; }

private:
    std::string pattern_;
    std::vector<std::string> segments_;
};

}  // namespace galley::cook
