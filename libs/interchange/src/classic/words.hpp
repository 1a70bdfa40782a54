// Wavefront's files, OBJ and MTL, have one statement to a line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace galley::interchange::classic {

/// The words of one statement.
class Words {
public:
    explicit Words(std::string_view line);

    /// With no blanks at its ends.
    [[nodiscard]] std::string_view rest() const { return rest_; }
    /// Whether there is no more, or only a comment.
    [[nodiscard]] bool at_end() const { return rest_.empty() || rest_.starts_with('#'); }

    std::string_view next();
    /// The next word in lower case, cut short if it is longer than any keyword.
    std::string keyword();
    /// Takes the next word only if it is a finite number. Some exporters follow their locale, and write a comma.
    std::optional<float> number();

private:
    std::string_view rest_;
};

/// Lines may end in any system's way, and carry on in the next after a backslash that does not end a path.
class Statements {
public:
    explicit Statements(std::string_view text) : rest_(text) {}

    /// The next that is neither blank nor a comment. It is valid until the one after.
    std::optional<Words> next();
    /// "line 3", where that started.
    [[nodiscard]] std::string path() const;

private:
    std::string_view take_line();

    std::string_view rest_;
    std::string joined_;
    std::uint64_t lines_taken_ = 0;
    std::uint64_t first_line_ = 0;
};

}  // namespace galley::interchange::classic
