// Assimp skips in silence any line of an OBJ file that is not spelled as it expects, after which every index is off. So
// it is given each statement in one spelling, and only once that has been checked.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "classic/reader.hpp"
#include "classic/words.hpp"

namespace galley::interchange::classic {
namespace {

/// Of positions, UVs and normals, as a corner lists them.
constexpr std::array<std::string_view, 3> list_keywords = {"v", "vt", "vn"};
constexpr std::array<std::string_view, 3> list_names = {"vertex", "UV", "normal"};
using Counts = std::array<std::int64_t, 3>;

std::size_t list_of(std::string_view keyword) {
    return static_cast<std::size_t>(std::ranges::find(list_keywords, keyword) - list_keywords.begin());
}

bool is_element(std::string_view keyword) {
    return keyword == "f" || keyword == "fo" || keyword == "l" || keyword == "p";
}

/// Of a statement that holds only numbers. Windows writes what is not one as 1.#QNAN.
Words without_comment(Words words) {
    const std::string_view text = words.rest();
    std::size_t mark = text.find('#');
    while (mark != std::string_view::npos && text.substr(0, mark).ends_with('.')) mark = text.find('#', mark + 1);
    return Words(text.substr(0, mark));
}

std::size_t count_of(Words words) {
    std::size_t count = 0;
    for (; !words.at_end(); words.next()) ++count;
    return count;
}

/// A fourth number in a position weighs it in a curve. Three more are a colour, and one after those is its alpha.
constexpr std::size_t colored_vertex = 6;

/// What must be known of the whole file before any of it is written.
struct Survey {
    explicit Survey(std::string_view text) {
        Statements statements(text);
        while (std::optional<Words> words = statements.next()) {
            const std::string keyword = words->keyword();
            has_elements |= is_element(keyword);
            if (const std::size_t list = list_of(keyword); list < totals.size()) ++totals[list];
            if (keyword == "v" && has_whole_colors) add_color(without_comment(*words));
        }
    }

    void add_color(Words vertex) {
        if (count_of(vertex) < colored_vertex) return;
        has_colors = true;
        for (int axis = 0; axis < 3; ++axis) vertex.next();
        for (int channel = 0; channel < 3; ++channel) {
            const float value = vertex.number().value_or(0);
            has_whole_colors &= value == std::floor(value) && value <= 255;
            has_bright_colors |= value > 1;
        }
    }

    /// As some scanners write them, from 0 to 255.
    [[nodiscard]] bool has_byte_colors() const { return has_whole_colors && has_bright_colors; }

    Counts totals{};
    /// Otherwise its vertices are a point cloud.
    bool has_elements = false;
    bool has_colors = false;
    bool has_whole_colors = true;
    bool has_bright_colors = false;
};

class Tidier {
public:
    Tidier(std::string_view text, ImportContext& context)
        : statements_(text), context_(context), survey_(text), uses_(survey_.totals[0]) {
        out_.reserve(text.size() + out_.size());
        if (text.contains("#MRGB ")) {
            context_.warn(codes::model_dropped, std::string(), "ZBrush's polypaint was ignored; bake it to a texture");
        }
    }

    std::string run() && {
        if (uses_.empty()) context_.malformed(std::string(), "it is not a Wavefront OBJ file, or has no vertices");
        for (std::optional<Words> words; !context_.failed() && (words = statements_.next());) add(*words);
        return std::move(out_);
    }

private:
    /// What is known so far of a vertex.
    enum class Use : std::uint8_t { none, named, not_finite };

    void add(Words words) {
        constexpr std::array<std::string_view, 4> with_names = {"usemtl", "g", "o", "s"};
        // Hints for the tools of the time.
        constexpr std::array<std::string_view, 7> hints = {"mg",       "lod",        "bevel",    "c_interp",
                                                           "d_interp", "shadow_obj", "trace_obj"};
        const std::string keyword = words.keyword();
        if (const std::size_t list = list_of(keyword); list < seen_.size()) {
            add_to_list(list, without_comment(words));
        } else if (is_element(keyword)) {
            add_element(keyword.front(), without_comment(words));
        } else if (std::ranges::contains(with_names, keyword)) {
            out_.append(keyword).append(" ").append(words.rest()).push_back('\n');
        } else if (keyword != "mtllib" && !std::ranges::contains(hints, keyword)) {
            context_.warn(codes::model_dropped, statements_,
                          "\"{}\" was ignored: only polygons, lines and points are read", utf8_name(keyword));
        }
    }

    void append(auto number) {
        std::array<char, 32> digits{};
        out_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    }

    /// In the file's own digits, where Assimp reads those. False if it is missing or not finite, and became 0.
    [[nodiscard]] bool add_number(Words& words, float divisor = 1) {
        const std::string_view word = Words(words).next();
        const std::optional<float> number = words.number();
        if (!number) words.next();
        const bool is_plain =
            word.find_first_not_of("-0123456789.") == std::string_view::npos && !word.starts_with('.');
        out_ += ' ';
        if (number && is_plain && divisor == 1) {
            out_ += word;
        } else {
            append(number.value_or(0) / divisor);
        }
        return number.has_value();
    }

    void add_attribute(Words words, std::size_t count, float divisor = 1) {
        for (std::size_t i = 0; i < count; ++i) {
            if (add_number(words, divisor)) continue;
            context_.warn(codes::model_repaired, statements_, "what is not a finite number became 0");
        }
    }

    void add_vertex(Words words) {
        const std::size_t given = count_of(words);
        if (given < 3) context_.malformed(statements_, "a vertex needs more than {} numbers", given);
        if (given == colored_vertex - 1 || given > colored_vertex) {
            context_.warn(codes::model_dropped, statements_, "only a vertex's position and RGB colour were kept");
        }
        for (int axis = 0; axis < 3; ++axis) {
            if (add_number(words)) continue;
            // A depth camera writes a vertex for each pixel, and leaves out of its faces those where it saw nothing.
            if (std::exchange(uses_[seen_[0]], Use::not_finite) == Use::named || !survey_.has_elements) {
                context_.malformed(statements_, "a vertex's position is not finite");
            }
        }
        if (given >= colored_vertex) {
            add_attribute(words, 3, survey_.has_byte_colors() ? 255 : 1);
        } else if (survey_.has_colors) {
            // Assimp would make it black.
            out_ += " 1 1 1";
        }
    }

    void add_to_list(std::size_t list, Words words) {
        out_ += list_keywords[list];
        if (list == 0) {
            add_vertex(words);
        } else if (list == 1 && count_of(words) == 1) {
            add_attribute(words, 1);
            out_ += " 0";
        } else {
            add_attribute(words, list == 1 ? 2 : 3);
        }
        out_ += '\n';
        ++seen_[list];
    }

    /// Counted from 1, or 0 if there is none.
    std::int64_t index_in(std::size_t list, std::string_view digits) {
        if (list != 0 && digits.empty()) return 0;
        if (digits.starts_with('+')) digits.remove_prefix(1);
        std::int64_t index = 0;
        const bool whole =
            std::from_chars(digits.data(), digits.data() + digits.size(), index).ptr == digits.data() + digits.size();
        if (index < 0) index += seen_[list] + 1;
        if (whole && index >= 1 && index <= survey_.totals[list]) return index;
        const std::string name = utf8_name(digits.substr(0, 32));
        if (list == 0) context_.malformed(statements_, "it names vertex {}, and the file has {}", name, uses_.size());
        context_.warn(codes::model_repaired, statements_,
                      "it names {0} {1}, and the file has {2}, so this face has no {0}s", list_names[list], name,
                      survey_.totals[list]);
        return 0;
    }

    void add_element(char keyword, Words words) {
        corners_.clear();
        std::array<bool, 3> is_whole = {true, keyword != 'p', keyword != 'p'};
        while (!words.at_end()) {
            std::string_view word = words.next();
            Counts& corner = corners_.emplace_back();
            for (std::size_t list = 0; list < corner.size(); ++list) {
                const std::string_view digits = word.substr(0, word.find('/'));
                word.remove_prefix(std::min(digits.size() + 1, word.size()));
                corner[list] = index_in(list, digits);
                is_whole[list] &= corner[list] != 0;
            }
            if (corner[0] != 0 && std::exchange(uses_[corner[0] - 1], Use::named) == Use::not_finite) {
                context_.malformed(statements_, "it names vertex {}, whose position is not finite", corner[0]);
            }
        }
        if (corners_.empty()) return;
        out_ += keyword;
        for (const Counts& corner : corners_) {
            out_ += ' ';
            append(corner[0]);
            if (is_whole[1] || is_whole[2]) out_ += '/';
            if (is_whole[1]) append(corner[1]);
            if (is_whole[2]) out_ += '/';
            if (is_whole[2]) append(corner[2]);
        }
        out_ += '\n';
    }

    Statements statements_;
    ImportContext& context_;
    Survey survey_;
    std::vector<Use> uses_;
    Counts seen_{};
    std::vector<Counts> corners_;
    std::string out_ = "# Assimp refuses a file that is shorter than this.\n";
};

}  // namespace

std::string tidy_obj(std::string_view text, ImportContext& context) {
    return Tidier(text, context).run();
}

}  // namespace galley::interchange::classic
