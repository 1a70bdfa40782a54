// Assimp skips in silence any line of an OBJ file that is not spelled as it expects, after which every index is off. So
// it is given each statement in one spelling, and only once that has been checked.
#include <algorithm>
#include <array>
#include <charconv>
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

Counts count_lists(std::string_view text) {
    Counts counts{};
    Statements statements(text);
    while (std::optional<Words> words = statements.next()) {
        if (const std::size_t list = list_of(words->keyword()); list < counts.size()) ++counts[list];
    }
    return counts;
}

class Tidier {
public:
    Tidier(std::string_view text, ImportContext& context)
        : statements_(text), context_(context), totals_(count_lists(text)) {
        out_.reserve(text.size() + out_.size());
    }

    std::string run() && {
        if (totals_[0] == 0) context_.malformed(std::string(), "it is not a Wavefront OBJ file, or has no vertices");
        for (std::optional<Words> words; !context_.failed() && (words = statements_.next());) add(*words);
        return std::move(out_);
    }

private:
    void add(Words words) {
        constexpr std::array<std::string_view, 4> with_names = {"usemtl", "g", "o", "s"};
        // Hints for the tools of the time.
        constexpr std::array<std::string_view, 7> hints = {"mg",       "lod",        "bevel",    "c_interp",
                                                           "d_interp", "shadow_obj", "trace_obj"};
        const std::string keyword = words.keyword();
        if (const std::size_t list = list_of(keyword); list < seen_.size()) {
            add_to_list(list, words);
        } else if (keyword == "f" || keyword == "fo" || keyword == "l" || keyword == "p") {
            add_element(keyword.front(), words);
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

    /// In the file's own digits, where Assimp reads those.
    void add_number(std::size_t list, Words& words) {
        const std::string_view word = Words(words).next();
        const std::optional<float> number = words.number();
        out_ += ' ';
        if (number && word.find_first_not_of("-0123456789.") == std::string_view::npos && !word.starts_with('.')) {
            out_ += word;
            return;
        }
        append(number.value_or(0));
        if (number) return;
        words.next();
        if (list == 0) context_.malformed(statements_, "\"{}\" is not a finite number", utf8_name(word.substr(0, 32)));
        context_.warn(codes::model_repaired, statements_, "what is not a finite number became 0");
    }

    void add_to_list(std::size_t list, Words words) {
        std::size_t given = 0;
        for (Words counted = words; !counted.at_end(); counted.next()) ++given;
        // A fourth number in a position weighs it in a curve. Three more are a colour, and one after those is its
        // alpha.
        const std::size_t wanted = std::array<std::size_t, 3>{given >= 6 ? 6U : 3U, 2, 3}[list];
        if (given < (list == 1 ? 1 : wanted)) {
            context_.malformed(statements_, "a {} needs more than {} numbers", list_names[list], given);
        }
        if (list == 0 && (given == 5 || given > 6)) {
            context_.warn(codes::model_dropped, statements_, "only a vertex's position and RGB colour were kept");
        }
        out_ += list_keywords[list];
        for (std::size_t i = 0; i < std::min(given, wanted); ++i) add_number(list, words);
        out_ += given < wanted ? " 0\n" : "\n";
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
        if (whole && index >= 1 && index <= totals_[list]) return index;
        const std::string name = utf8_name(digits.substr(0, 32));
        if (list == 0) context_.malformed(statements_, "it names vertex {}, and the file has {}", name, totals_[0]);
        context_.warn(codes::model_repaired, statements_,
                      "it names {0} {1}, and the file has {2}, so this face has no {0}s", list_names[list], name,
                      totals_[list]);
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
    Counts totals_;
    Counts seen_{};
    std::vector<Counts> corners_;
    std::string out_ = "# Assimp refuses a file that is shorter than this.\n";
};

}  // namespace

std::string tidy_obj(std::string_view text, ImportContext& context) {
    return Tidier(text, context).run();
}

}  // namespace galley::interchange::classic
