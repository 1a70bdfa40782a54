// A source folder and its cooked folder, held in memory from one cook to the next.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "galley/cook/cook.hpp"
#include "products.hpp"
#include "resources.hpp"
#include "shared_cache.hpp"
#include "sources.hpp"
#include "versions.hpp"

namespace galley::cook {

/// `open`, `cook`, `save` and `finish_uploads` make a plain cook. A watcher then repeats `release`, `tidy`,
/// `look_again`, `resume` and `cook`. After an error, open another.
class Cooker {
public:
    /// Locks the output folder and looks at every file. `on_folder` is called on this thread.
    [[nodiscard]] static Result<std::unique_ptr<Cooker>> open(CookOptions options, const Versions& versions,
                                                              SourceTree::FolderObserver on_folder = {});

    /// Brings the sources up to date, and publishes them.
    [[nodiscard]] Result<CookReport> cook();

    /// Stores what the next process should know, if that has changed.
    [[nodiscard]] Result<> save(const Checkpoint& checkpoint = [] { return Result<>(); });

    /// Waits for the uploads that `cook` has left running, and adds what came of them to its report.
    void finish_uploads(CookReport& report);

    /// Lets other cooks have the output folder.
    void release() { output_->release(); }

    /// Counts what the last cook made among the earlier products.
    void tidy() { products_ = std::make_unique<Products>(std::move(*products_).finished(), *output_); }

    /// Takes it back. If another cook has been there, this fails and the cooker is of no more use.
    [[nodiscard]] bool resume() { return output_->resume(); }

    /// Looks at the files and folders at `paths` again. Gives the names of the sources that came, went or need cooking;
    /// or nothing, if so much may have changed that another cooker must be opened.
    [[nodiscard]] Result<std::optional<std::vector<std::string>>> look_again(std::span<const std::string> paths);

    [[nodiscard]] const SourceTree& tree() const { return tree_; }

    /// Those that the last cook wrote in galley.ids.
    [[nodiscard]] std::span<const Move> pinned_moves() const { return pinned_moves_; }

    /// The folders to watch besides the tree's own.
    [[nodiscard]] std::set<std::string> indirect_folders() const;

private:
    struct Opened {
        Folder source_folder;
        Hash project_files;
        Settings settings;
        std::unique_ptr<OutputFolder> output;
    };

    Cooker(CookOptions options, const Versions& versions, Opened opened, SourceTree::FolderObserver on_folder);

    [[nodiscard]] bool locked() const { return options_.locked || !options_.only.empty(); }
    [[nodiscard]] Result<> look();
    [[nodiscard]] Result<> identify(std::span<Source> sources, const State& previous);
    [[nodiscard]] Result<CookReport> update_and_publish();
    [[nodiscard]] const Diagnostics& folder_diagnostics();
    [[nodiscard]] Result<std::vector<std::string>> renew_sources(std::span<const std::string> changed);

    CookOptions options_;
    Versions versions_;
    Resources resources_;

    /// Of galley.toml and galley.ids, taken before they were read.
    Hash project_files_;
    Settings settings_;
    SourceTree tree_;
    std::unique_ptr<OutputFolder> output_;
    Journal journal_;
    /// Null if there is none.
    std::unique_ptr<SharedCache> cache_;
    /// What is on disk, less its sources and products.
    State saved_;
    /// Whether sources or products are not as they were saved.
    bool changed_ = false;

    std::vector<Source> sources_;
    std::unique_ptr<Products> products_;
    std::vector<Move> unpinned_moves_;
    std::vector<Move> pinned_moves_;
    Hash manifest_;
    /// For the next report only.
    Diagnostics id_diagnostics_;
    /// Kept while no file comes or goes, and no model changes.
    std::optional<Diagnostics> folder_diagnostics_;
};

/// Refuses a file, and the output folder itself.
[[nodiscard]] Result<Folder> open_source_folder(const CookOptions& options);

/// cook, as a build with these versions of the steps would do it.
[[nodiscard]] Result<CookReport> cook_with(const CookOptions& options, const Versions& versions);

}  // namespace galley::cook
