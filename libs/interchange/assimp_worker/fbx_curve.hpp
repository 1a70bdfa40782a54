// One number over time, as the FBX SDK's reference describes FbxAnimCurve and FbxAnimCurveDef.
#pragma once

#include <cstdint>
#include <vector>

#include "fbx_objects.hpp"
#include "galley/core/error.hpp"

namespace galley::interchange::classic {

class FbxCurve {
public:
    /// The error's message is a clause. A curve may have no keys, and then only `empty` may be asked.
    [[nodiscard]] static Result<FbxCurve> read(const FbxRecord& record, const FbxFile& file);

    [[nodiscard]] bool empty() const { return keys_.empty(); }
    [[nodiscard]] std::size_t key_count() const { return keys_.size(); }
    [[nodiscard]] double start_s() const { return keys_.front().time_s; }
    [[nodiscard]] double end_s() const { return keys_.back().time_s; }
    /// Whether any two keys differ.
    [[nodiscard]] bool moves() const;
    /// How many of its keys come at most this long after the one before.
    [[nodiscard]] std::size_t keys_within(double gap_s) const;
    /// Whether a tangent has one of MotionBuilder's settings whose effect is not published, which is then ignored: a
    /// velocity, or an adjustment to an automatic tangent that is broken or far overdriven.
    [[nodiscard]] bool is_approximate() const { return is_approximate_; }

    [[nodiscard]] double at(double time_s) const;

    /// How many times it plays between two times, from above.
    [[nodiscard]] double rounds_between(double from_s, double to_s) const;
    /// Appends the times between two at which it has a key, and those just beside each jump. Between one and the next
    /// it is smooth.
    void add_corners(double from_s, double to_s, std::vector<double>& times_s) const;

    /// Of the way from a key to the next.
    enum class Shape : std::uint8_t { held, held_at_next, straight, cubic };

    struct Tangent {
        /// For each second.
        double slope = 0;
        /// How far along the span its handle lies.
        double weight = 1.0 / 3;
    };

    struct Key {
        double time_s = 0;
        double value = 0;
        Shape shape = Shape::straight;
        Tangent in{};
        Tangent out{};
    };

private:
    /// What it does before its first key, or after its last.
    struct Beyond {
        /// The file's letter: Constant, Keep slope, Repeat, Mirror, or repeat with an offset that Accumulates.
        char type = 'C';
        double rounds = 0;

        [[nodiscard]] static Beyond read(const FbxRecord& record);
    };

    [[nodiscard]] double inside(double time_s) const;
    /// Round 0 is that of the keys themselves, and those before it are negative.
    [[nodiscard]] std::vector<double> corners_of_round(double round) const;

    std::vector<Key> keys_;
    Beyond before_;
    Beyond after_;
    bool is_approximate_ = false;
};

}  // namespace galley::interchange::classic
