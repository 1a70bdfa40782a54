#include "identities.hpp"

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "galley/cook/codes.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

/// The sources that went, as moves with no destination yet, and those that came, with one content.
struct Namesakes {
    std::vector<Move> gone;
    std::vector<const Source*> arrived;
    /// Something other than their number speaks against a move.
    bool in_doubt = false;
};

void read_ids(std::span<Source> sources, const Pins& pins) {
    for (Source& source : sources) source.id = pins.id_of(source.name);
}

/// Compares the sources with those of the last cook.
class MoveFinder {
public:
    MoveFinder(std::span<const Source> sources, SourceTree& tree, const State& previous, const Pins& pins)
        : sources_(sources), tree_(tree), previous_(previous), pins_(pins) {}

    std::vector<Move> find(Diagnostics& diagnostics) && {
        std::vector<Move> moves;
        for (const Move& move : previous_.unpinned_moves) {
            if (is_source(move.from)) continue;
            if (is_source(move.to) && !pins_.has(move.to)) moves.push_back(move);
            if (!is_source(move.to)) report_overtaken(move, diagnostics);
        }
        find_arrivals();
        if (!by_content_.empty()) find_departures();
        for (const auto& [hash, namesakes] : by_content_) {
            if (namesakes.gone.empty()) continue;
            if (is_certain(namesakes)) {
                moves.push_back(namesakes.gone.front());
                moves.back().to = namesakes.arrived.front()->name;
            } else {
                report_doubt(namesakes, diagnostics);
            }
        }
        std::ranges::sort(moves, {}, &Move::to);
        return moves;
    }

private:
    [[nodiscard]] bool is_source(const std::string& name) const {
        return find_sorted(sources_, name, &Source::name) != nullptr;
    }

    /// `galley mv` may have moved the file on before the move was pinned, and pinned the id that it had in between.
    void report_overtaken(const Move& move, Diagnostics& diagnostics) const {
        const auto source = std::ranges::find(sources_, AssetId::from_name(move.to), &Source::id);
        if (source == sources_.end()) return;
        warn(
            diagnostics, codes::ambiguous_move,
            "it has the id that it had as {}, and not that of {} before; for that one, run `galley mv --moved OLD NEW`",
            move.to, move.from);
        diagnostics.back().source = source->name;
    }

    // A new file with the id of an old one has been dealt with, by `galley mv` or by a teammate.
    void find_arrivals() {
        std::unordered_set<AssetId> old_ids;
        for (const Source& source : sources_) {
            if (source.error || find_sorted(previous_.files, source.path, &FileRecord::path)) continue;
            if (old_ids.empty()) {
                for (const FileRecord& file : previous_.files) old_ids.insert(file.id);
            }
            if (old_ids.contains(source.id)) continue;
            Namesakes& namesakes = by_content_[source.fingerprint.hash];
            namesakes.arrived.push_back(&source);
            // The pin may be a decision, or left over from a file that had this name.
            if (pins_.has(source.name)) namesakes.in_doubt = true;
        }
    }

    void find_departures() {
        std::unordered_map<AssetId, const Source*> owners;
        for (const Source& source : sources_) owners.emplace(source.id, &source);
        for (const FileRecord& file : previous_.files) {
            const auto found = by_content_.find(file.hash);
            if (!file.id || found == by_content_.end()) continue;
            Namesakes& namesakes = found->second;
            // A source that is still under an unpinned move has gone from where that move began.
            const Move* const earlier = find_sorted(previous_.unpinned_moves, normalized(file.path), &Move::to);
            const Move move = earlier ? *earlier : Move{.from = normalized(file.path), .id = file.id};
            const auto owner = owners.find(move.id);
            if (owner == owners.end()) {
                if (tree_.exists(file.path)) continue;
                namesakes.gone.push_back(move);
                if (previous_.salvaged && !is_borne_out(file, namesakes)) namesakes.in_doubt = true;
            } else if (was_replaced(file, *owner->second) && was_renamed(file, namesakes)) {
                // Another file has taken its name. That may be a new asset, or a new version beside a backup.
                namesakes.gone.push_back(move);
                namesakes.in_doubt = true;
            }
        }
    }

    /// A link to a file has its inode too, but leaves it in place.
    static bool was_replaced(const FileRecord& file, const Source& owner) {
        return owner.path == file.path && owner.fingerprint.inode != file.stamp.inode;
    }

    static bool was_renamed(const FileRecord& file, const Namesakes& namesakes) {
        return namesakes.arrived.size() == 1 && namesakes.arrived.front()->fingerprint.inode == file.stamp.inode;
    }

    [[nodiscard]] bool is_certain(const Namesakes& namesakes) const {
        return namesakes.gone.size() == 1 && namesakes.arrived.size() == 1 && !namesakes.in_doubt &&
               refers_to_the_same(namesakes.gone.front().from, *namesakes.arrived.front());
    }

    /// A salvaged record may be damaged, and does not say which other files a model read.
    [[nodiscard]] bool is_borne_out(const FileRecord& file, const Namesakes& namesakes) const {
        return file.id == pins_.id_of(normalized(file.path)) &&
               (namesakes.arrived.front()->kind != AssetKind::model || was_renamed(file, namesakes));
    }

    /// Two .gltf files can have the same text and be different models, through the files beside them.
    [[nodiscard]] bool refers_to_the_same(const std::string& old_name, const Source& source) const {
        const SourceRecord* const record = find_sorted(previous_.sources, old_name, &SourceRecord::name);
        if (!record || record->inputs.empty()) return true;
        const std::string& old_path = record->inputs.front().path;
        return std::ranges::all_of(record->lookups, [&](const Lookup& lookup) {
            const FileRecord* const was = find_sorted(previous_.files, lookup.answer, &FileRecord::path);
            if (!lookup.found || !was || lookup.answer == old_path) return true;
            const fs::path beside = fs::path(lookup.name).lexically_relative(fs::path(old_path).parent_path());
            const auto now = tree_.locate((fs::path(source.path).parent_path() / beside).lexically_normal().native())
                                 .and_then([&](const std::string& path) { return tree_.fingerprint(path); });
            // One that is missing has been left behind, which fails the source and is no sign of another model.
            return !now || now->hash == was->hash;
        });
    }

    static void report_doubt(const Namesakes& namesakes, Diagnostics& diagnostics) {
        const auto some = [](const auto& all, auto name_of) {
            std::string names = name_of(all.front());
            if (all.size() > 1) names += ", " + name_of(all[1]);
            return all.size() > 2 ? formatted("{} and {} more", names, all.size() - 2) : names;
        };
        warn(diagnostics, codes::ambiguous_move,
             "what was in {} is now in {}, but that may be no move, so no id went with it; if it is one, run "
             "`galley mv --moved OLD NEW`",
             some(namesakes.gone, [](const Move& move) { return move.from; }),
             some(namesakes.arrived, [](const Source* source) { return source->name; }));
        diagnostics.back().source = namesakes.arrived.front()->name;
    }

    std::span<const Source> sources_;
    SourceTree& tree_;
    const State& previous_;
    const Pins& pins_;
    std::map<Hash, Namesakes> by_content_;
};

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

Result<std::vector<Move>> assign_ids(std::span<Source> sources, SourceTree& tree, const State& previous, bool locked,
                                     Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const FileDescriptor lock, lock_pins(tree.root()));
    GALLEY_TRY_ASSIGN(Pins pins, Pins::load(tree.root()));
    read_ids(sources, pins);
    if (!pins.in_project()) return {};

    std::vector<Move> moves;
    if (previous.source_folder == tree.root()) moves = MoveFinder(sources, tree, previous, pins).find(diagnostics);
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
    return moves;
}

Result<> take_back(std::vector<Move>& moves, const fs::path& root, Diagnostics& diagnostics) {
    const auto is_doubtful = [&](const Move& move) {
        std::error_code error;
        return fs::exists(root / move.from, error) && fs::exists(root / move.to, error);
    };
    const auto doubtful = std::ranges::partition(moves, std::not_fn(is_doubtful));
    if (doubtful.empty()) return {};
    GALLEY_TRY_ASSIGN(const FileDescriptor lock, lock_pins(root));
    GALLEY_TRY_ASSIGN(Pins pins, Pins::load(root));
    bool changed = false;
    for (const Move& move : doubtful) {
        // Someone has settled it since.
        if (pins.has(move.from) || pins.id_of(move.to) != move.id) continue;
        pins.move(move.to, move.from, move.id);
        changed = true;
        warn(diagnostics, codes::ambiguous_move,
             "it was {}, but that file is back and has its id again; if it did move, run `galley mv --moved OLD NEW`",
             move.from);
        diagnostics.back().source = move.to;
    }
    moves.erase(doubtful.begin(), doubtful.end());
    return changed ? pins.save(root) : Result<>();
}

}  // namespace galley::cook
