// The calling thread decodes strips and hands them out. Whoever takes one encodes it and halves it into the strips of
// the next level, and whoever fills in the last row of such a strip goes on with it in the same way. So nothing but
// decoding is serial, no thread waits, and no texel's value depends on who made it.
#include "galley/texture/cook_texture.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <cstring>
#include <deque>

#include "galley/core/codes.hpp"
#include "galley/texture/codes.hpp"
#include "mips/coverage.hpp"
#include "mips/strips.hpp"
#include "texture_file.hpp"

namespace galley::texture {
namespace {

template <class T>
std::span<T> view_as(std::span<std::byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Decoded strips that may wait for a thread. With no more allowed, the decoding thread works on the next itself.
int most_waiting_strips() {
    const int threads = tbb::this_task_arena::max_concurrency();
    return threads == 1 ? 0 : threads;
}

/// Where an image goes in the file.
struct Placement {
    std::uint32_t image = 0;
    std::uint32_t first_level = 0;
    /// If the image is one of a source's own mips: the share of the top level that passes the cut-off.
    std::optional<double> coverage{};
};

/// Cooks one image of a texture into its place in the file.
class ImageCook {
public:
    ImageCook(const Recipe& recipe, TextureFile& file, const Placement& placement, const std::stop_token& stop)
        : recipe_(recipe), file_(file), placement_(placement), stop_(stop), held_mips_(recipe.level_count()) {
        for (std::uint32_t level = 0; level < recipe.level_count(); ++level) {
            const LevelStrips& strips = levels_.emplace_back(recipe, level);
            if (is_held(level)) held_mips_[level] = ktx::Image::sized(strips.width(), strips.height());
        }
    }

    /// Ends early, with success, once the survey shows that the recipe will not do.
    Result<> run(ktx::RowReader& rows) {
        tbb::task_group workers(context_);
        const Result<> decoded = decode_strips(rows, workers);
        workers.wait();
        GALLEY_TRY(decoded);
        for (std::uint32_t level = 0; level < levels_.size(); ++level) {
            if (is_held(level) && !stop_.stop_requested()) encode_held_mip(level);
        }
        if (stop_.stop_requested()) return fail(codes::cancelled, "cancelled");
        return {};
    }

    [[nodiscard]] Survey survey() {
        const std::scoped_lock lock(survey_mutex_);
        return survey_;
    }

    /// Once it has run.
    [[nodiscard]] double coverage() const {
        const double texels = static_cast<double>(recipe_.source.width) * recipe_.source.height;
        return placement_.coverage.value_or(static_cast<double>(survey_.above_cutoff) / texels);
    }

private:
    /// A cutout's mips cannot be encoded until the coverage of the whole source is known.
    [[nodiscard]] bool is_held(std::uint32_t level) const {
        return recipe_.keeps_coverage && level >= recipe_.skipped_levels && (level > 0 || placement_.coverage);
    }

    Result<> decode_strips(ktx::RowReader& rows, tbb::task_group& workers) {
        LevelStrips& top = levels_.front();
        const std::size_t row_bytes = recipe_.source.row_bytes();
        const int most_waiting = most_waiting_strips();
        Bytes shared_row;
        for (std::uint32_t index = 0; index < top.strip_count(); ++index) {
            if (stop_.stop_requested() || recipe_.needs_more_channels(survey())) break;
            Strip& strip = top.acquire(index);
            const auto held =
                std::span(strip.source.empty() ? strip.texels : strip.source).first(top.held_rows(index) * row_bytes);
            std::ranges::copy(shared_row, held.begin());
            if (held.size() > shared_row.size()) GALLEY_TRY(rows.read(held.subspan(shared_row.size())));
            const auto shared = held.subspan(top.own_rows(index) * row_bytes);
            shared_row.assign(shared.begin(), shared.end());

            if (waiting_strips_ < most_waiting && index + 1 < top.strip_count()) {
                ++waiting_strips_;
                workers.run([this, &strip] {
                    --waiting_strips_;
                    cook_source_strip(strip);
                });
            } else {
                cook_source_strip(strip);
            }
        }
        return {};
    }

    void cook_source_strip(Strip& strip) {
        LevelStrips& top = levels_.front();
        const std::size_t own = std::size_t{top.width()} * top.own_rows(strip.index);
        const std::size_t held = std::size_t{top.width()} * top.held_rows(strip.index);
        const Survey found = condition(strip, 0, own);
        // The strip below surveys the shared row.
        if (held > own) condition(strip, own, held - own);
        {
            const std::scoped_lock lock(survey_mutex_);
            survey_.include(found);
        }
        finish_strip(0, strip);
    }

    /// Turns `count` of the reader's texels into those that are filtered and encoded.
    Survey condition(Strip& strip, std::size_t first, std::size_t count) const {
        const Storage from = recipe_.source_storage;
        const Storage to = recipe_.texels.storage;
        const auto part = [&](Bytes& buffer, Storage storage) {
            return std::span(buffer).subspan(first * texel_bytes(storage), count * texel_bytes(storage));
        };
        const std::span texels = part(strip.texels, to);
        if (to == Storage::floats) {
            if (from == Storage::floats) return condition_floats(view_as<float>(texels), recipe_.conditioning);
            const std::span source = part(strip.source, from);
            const Survey survey = condition_bytes(view_as<std::uint32_t>(source), recipe_.conditioning);
            convert_texels(from, source.data(), count, to, texels.data());
            return survey;
        }
        Survey survey;
        if (from == Storage::floats) {
            const std::span source = part(strip.source, from);
            survey = condition_floats(view_as<float>(source), {});
            convert_texels(from, source.data(), count, to == Storage::srgb_bytes ? to : Storage::linear_bytes,
                           texels.data());
        }
        if (recipe_.encodes_to_srgb()) encode_to_srgb(view_as<std::uint32_t>(texels));
        survey.include(condition_bytes(view_as<std::uint32_t>(texels), recipe_.conditioning));
        if (recipe_.flips_green()) {
            for (std::uint32_t& texel : view_as<std::uint32_t>(texels)) texel ^= 0xFF00;
        }
        if (to == Storage::normal_bytes) survey.include(condition_normals(view_as<std::uint32_t>(texels)));
        return survey;
    }

    // NOLINTBEGIN(misc-no-recursion): once for each level

    void finish_strip(std::uint32_t level, Strip& strip) {
        if (level >= recipe_.skipped_levels && !stop_.stop_requested()) emit(level, strip);
        if (level + 1 < levels_.size()) halve(level, strip);
        levels_[level].release(strip);
    }

    void halve(std::uint32_t level, Strip& strip) {
        const LevelStrips& from = levels_[level];
        LevelStrips& to = levels_[level + 1];
        const std::uint32_t first = from.first_row(strip.index) / 2;
        const std::uint32_t end = std::min(first + from.rows_per_strip() / 2, to.height());
        if (first >= end) return;
        for (std::uint32_t index = to.first_strip_holding(first); to.first_row(index) < end; ++index) {
            const std::uint32_t part_first = std::max(first, to.first_row(index));
            const std::uint32_t part_end = std::min(end, to.first_row(index) + to.held_rows(index));
            Strip& target = to.acquire(index);
            for (std::uint32_t row = part_first; row < part_end; ++row) {
                reduce_row(level, strip, Footprint::of(row, from.height()), to.planes_of(target, row));
            }
            const std::uint32_t made = part_end - part_first;
            if (target.rows_missing.fetch_sub(made) == made) finish_strip(level + 1, target);
        }
    }

    // NOLINTEND(misc-no-recursion)

    void reduce_row(std::uint32_t level, Strip& strip, const Footprint& footprint, const PlaneRow& out) const {
        const LevelStrips& strips = levels_[level];
        const auto& [first, middle, last] = footprint.sources;
        if (level == 0) {
            const auto row = [&](std::uint32_t y) {
                return texel_row(level, strip, y - strips.first_row(strip.index));
            };
            reduce_texels(recipe_.texels, {row(first), row(middle), row(last)}, footprint, strips.width(), out);
        } else {
            const auto row = [&](std::uint32_t y) { return strips.planes_of(strip, y); };
            reduce_planes(recipe_.texels, {row(first), row(middle), row(last)}, footprint, strips.width(), out);
        }
    }

    [[nodiscard]] std::size_t row_bytes(std::uint32_t level) const {
        return levels_[level].width() * texel_bytes(recipe_.texels.storage);
    }

    [[nodiscard]] std::byte* texel_row(std::uint32_t level, Strip& strip, std::uint32_t row) const {
        return &strip.texels[row * row_bytes(level)];
    }

    /// Encodes a strip's own rows, or keeps them for later.
    void emit(std::uint32_t level, Strip& strip) {
        const LevelStrips& strips = levels_[level];
        const std::uint32_t first_row = strips.first_row(strip.index);
        const std::uint32_t rows = strips.own_rows(strip.index);
        for (std::uint32_t row = 0; level != 0 && row < rows; ++row) {
            store_planes(recipe_.texels, strips.planes_of(strip, first_row + row), strips.width(),
                         texel_row(level, strip, row));
        }
        const auto texels = std::span(strip.texels).first(rows * row_bytes(level));
        if (is_held(level)) {
            std::memcpy(held_mips_[level].texel(0, first_row).data(), texels.data(), texels.size());
        } else {
            encode(level, strip.index, texels);
        }
    }

    void encode_held_mip(std::uint32_t level) {
        ktx::Image mip = std::move(held_mips_[level]);
        restore_coverage(mip, recipe_.conditioning.cutoff, coverage(), recipe_.layout.format);
        const LevelStrips& strips = levels_[level];
        tbb::parallel_for(
            0u, strips.strip_count(),
            [&](std::uint32_t index) {
                if (stop_.stop_requested()) return;
                encode(level, index,
                       std::as_writable_bytes(std::span(mip.rgba))
                           .subspan(strips.first_row(index) * row_bytes(level),
                                    strips.own_rows(index) * row_bytes(level)));
            },
            context_);
    }

    void encode(std::uint32_t level, std::uint32_t index, std::span<std::byte> texels) {
        const LevelStrips& strips = levels_[level];
        file_.add({.level = placement_.first_level + level - recipe_.skipped_levels,
                   .image = placement_.image,
                   .first_row = strips.first_row(index),
                   .rows = strips.own_rows(index),
                   .bytes = texels,
                   .holds_coverage = is_held(level)});
    }

    const Recipe& recipe_;
    TextureFile& file_;
    Placement placement_;
    const std::stop_token& stop_;
    std::deque<LevelStrips> levels_;
    std::vector<ktx::Image> held_mips_;

    /// Not tied to the caller's: if that were cancelled, strips would be skipped and the file returned with holes.
    tbb::task_group_context context_{tbb::task_group_context::isolated};
    std::atomic<int> waiting_strips_ = 0;
    std::mutex survey_mutex_;
    Survey survey_;
};

/// Nothing if the image is not the grey mask that the settings expect.
Result<std::optional<CookedTexture>> try_recipe(ktx::RowReader& rows, const Recipe& recipe, Diagnostics& diagnostics,
                                                const std::stop_token& stop) {
    TextureFile file(recipe);
    Survey survey;
    std::vector<std::optional<double>> coverages(recipe.layout.images());
    for (std::uint32_t level = 0; level < (recipe.keeps_mips ? recipe.source.levels : 1); ++level) {
        const Recipe part = recipe.keeps_mips ? recipe.only_level(level) : recipe;
        const std::unique_ptr<ktx::RowReader> mip = level == 0 ? nullptr : rows.mip(level);
        ktx::RowReader& from = mip ? *mip : rows;
        const std::uint32_t first_level = level - std::min(level, recipe.skipped_levels);
        for (std::uint32_t image = 0; image < recipe.layout.images(); ++image) {
            ImageCook cook(part, file, {.image = image, .first_level = first_level, .coverage = coverages[image]},
                           stop);
            // While it waits for its strips, this thread must not start on one of the caller's other textures.
            GALLEY_TRY(tbb::this_task_arena::isolate([&] { return cook.run(from); }));
            coverages[image] = cook.coverage();
            survey.include(cook.survey());
            if (recipe.needs_more_channels(survey)) return std::nullopt;
        }
    }
    recipe.report(survey, diagnostics);
    return std::move(file).finish(survey, stop);
}

TextureSettings as_data(TextureSettings settings) {
    settings.usage = Usage::data;
    return settings;
}

}  // namespace

Result<CookedTexture> cook_texture(ktx::RowReader& rows, const TextureSettings& settings, Diagnostics& diagnostics,
                                   const std::stop_token& stop) {
    for (Recipe recipe(rows.info(), settings);; recipe = Recipe(rows.info(), as_data(settings))) {
        GALLEY_TRY_ASSIGN(std::optional<CookedTexture> cooked, try_recipe(rows, recipe, diagnostics, stop));
        if (cooked) return *std::move(cooked);
        note(diagnostics, codes::texture_not_grey,
             "the mask is not opaque grey, so it was cooked as data, with all its channels");
        rows.rewind();
    }
}

std::uint64_t estimate_peak_bytes(const ktx::ImageInfo& image, const TextureSettings& settings) {
    const bool may_become_data = settings.usage == Usage::mask && !settings.channel;
    const Recipe recipe(image, may_become_data ? as_data(settings) : settings);
    // One for each thread and each that waits, and as many that those hold back in every later level.
    const auto most_strips = static_cast<std::uint32_t>(2 * most_waiting_strips() + 2);
    std::uint64_t total = TextureFile::estimate_peak_bytes(recipe) + image.decoder_bytes;
    for (std::uint32_t level = 0; level < recipe.level_count(); ++level) {
        const LevelStrips strips(recipe, level);
        total += std::min(most_strips, strips.strip_count()) * strips.strip_bytes();
        if (recipe.keeps_coverage && level != 0) total += std::uint64_t{4} * strips.width() * strips.height();
    }
    return total;
}

}  // namespace galley::texture
