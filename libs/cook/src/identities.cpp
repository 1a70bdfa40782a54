#include "identities.hpp"

#include <map>
#include <unordered_set>

#include "galley/cook/codes.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace {

/// The sources that went and those that came, with one content.
struct Namesakes {
    std::vector<Move> gone;
    std::vector<const Source*> arrived;
};

void read_ids(std::span<Source> sources, const Pins& pins) {
    for (Source& source : sources) source.id = pins.id_of(source.name);
}

/// The sources of the last cook that are no longer on disk, as moves with no destination yet.
std::map<Hash, Namesakes> find_gone(std::span<const Source> sources, const SourceTree& tree, const State& previous) {
    std::map<Hash, Namesakes> by_content;
    const auto is_gone = [&](const std::string& path) {
        return !std::ranges::binary_search(tree.paths(), path) && !tree.exists(path);
    };
    for (const FileRecord& file : previous.files) {
        if (!file.id || !is_gone(file.path)) continue;
        // A source that is still under an unpinned move has gone from where that move began.
        const Move* const earlier = find_sorted(previous.unpinned_moves, normalized(file.path), &Move::to);
        by_content[file.hash].gone.push_back(earlier ? *earlier : Move{.from = normalized(file.path), .id = file.id});
    }
    if (by_content.empty()) return by_content;

    // If a source has its id already, `galley mv` or a teammate has dealt with the move.
    std::unordered_set<AssetId> in_use;
    for (const Source& source : sources) in_use.insert(source.id);
    for (auto& [hash, namesakes] : by_content) {
        std::erase_if(namesakes.gone, [&](const Move& move) { return in_use.contains(move.id); });
    }
    return by_content;
}

void report_ambiguity(const Namesakes& namesakes, Diagnostics& diagnostics) {
    const auto some = [](const auto& all, auto name_of) {
        std::string names = name_of(all.front());
        if (all.size() > 1) names += ", " + name_of(all[1]);
        return all.size() > 2 ? formatted("{} and {} more", names, all.size() - 2) : names;
    };
    warn(diagnostics, codes::ambiguous_move,
         "{} went and {} came with the same content, so no id was kept; say which is which with `galley mv OLD NEW`",
         some(namesakes.gone, [](const Move& move) { return move.from; }),
         some(namesakes.arrived, [](const Source* source) { return source->name; }));
    diagnostics.back().source = namesakes.arrived.front()->name;
}

std::vector<Move> find_moves(std::span<const Source> sources, const SourceTree& tree, const State& previous,
                             const Pins& pins, Diagnostics& diagnostics) {
    std::vector<Move> moves;
    for (const Move& move : previous.unpinned_moves) {
        const bool stands = find_sorted(sources, move.to, &Source::name) != nullptr && !pins.has(move.to);
        if (stands && !find_sorted(sources, move.from, &Source::name)) moves.push_back(move);
    }

    std::map<Hash, Namesakes> by_content = find_gone(sources, tree, previous);
    for (const Source& source : sources) {
        const auto namesakes = by_content.find(source.fingerprint.hash);
        if (namesakes == by_content.end() || source.error || pins.has(source.name)) continue;
        if (!find_sorted(previous.files, source.path, &FileRecord::path)) namesakes->second.arrived.push_back(&source);
    }
    for (const auto& [hash, namesakes] : by_content) {
        if (namesakes.gone.empty() || namesakes.arrived.empty()) continue;
        if (namesakes.gone.size() == 1 && namesakes.arrived.size() == 1) {
            moves.push_back(namesakes.gone.front());
            moves.back().to = namesakes.arrived.front()->name;
        } else {
            report_ambiguity(namesakes, diagnostics);
        }
    }
    std::ranges::sort(moves, {}, &Move::to);
    return moves;
}

void report_move(const Move& move, bool locked, Diagnostics& diagnostics) {
    if (locked) {
        warn(diagnostics, codes::unpinned_move,
             "it was {}, and has another id until that move is in galley.ids; cook once without --locked", move.from);
    } else {
        note(diagnostics, codes::moved, "it was {}; galley.ids now keeps its id", move.from);
    }
    diagnostics.back().source = move.to;
}

}  // namespace

Result<std::vector<Move>> assign_ids(std::span<Source> sources, const SourceTree& tree, const State& previous,
                                     bool locked, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const FileDescriptor lock, lock_pins(tree.root()));
    GALLEY_TRY_ASSIGN(Pins pins, Pins::load(tree.root()));
    read_ids(sources, pins);
    if (!pins.in_project()) return {};

    std::vector<Move> moves;
    if (previous.source_folder == tree.root()) moves = find_moves(sources, tree, previous, pins, diagnostics);
    for (const Move& move : moves) report_move(move, locked, diagnostics);
    if (locked) return moves;

    for (const Move& move : moves) pins.move(move.from, move.to, move.id);
    bool changed = !moves.empty();
    if (changed) read_ids(sources, pins);
    // A new file where another has moved from has an id that depends on that one's pin. Pin it too, so that it lasts.
    for (const Source& source : sources) {
        if (source.error || pins.has(source.name) || source.id == AssetId::from_name(source.name)) continue;
        pins.pin(source.name, source.id);
        changed = true;
    }
    if (changed) GALLEY_TRY(pins.save(tree.root()));
    return {};
}

}  // namespace galley::cook
