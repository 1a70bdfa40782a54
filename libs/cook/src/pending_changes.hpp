// Decides when a changed file is ready to be cooked. Editors save in several steps, and version control changes many
// files in one go; a cook in the middle would publish what no one meant.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace galley::cook {

/// How a path differs from what the last cook saw there.
enum class Change : std::uint8_t {
    /// A file is there, as before; or nothing is, as before.
    edited,
    /// A program has the file open for writing.
    being_written,
    /// A file or a folder has come.
    arrived,
    gone,
};

class PendingChanges {
public:
    using Time = std::chrono::milliseconds;

    /// How long a file must have been left alone.
    static constexpr Time quiet{5};
    /// The same for one that is open for writing, has gone, or has come with a temporary file's name.
    static constexpr Time patience{1500};
    /// With more paths than this, looking at everything is as quick. Events may have been lost, too: libuv does not
    /// report an overflow of the system's queue, but that holds far more.
    static constexpr std::size_t flood = 256;
    /// A flood is over after this much quiet.
    static constexpr Time flood_quiet{300};
    /// No file waits longer than this for others.
    static constexpr Time longest_wait{10'000};

    struct Ready {
        bool everything = false;
        std::vector<std::string> paths{};
        /// When to ask again, if anything is left.
        std::optional<Time> next{};
    };

    void note(std::string path, Time now);

    /// Anything may have changed.
    void note_flood(Time now);

    /// Takes out what is ready.
    [[nodiscard]] Ready take(Time now, const std::function<Change(const std::string&)>& change_at);

private:
    struct Events {
        Time first;
        Time last;
    };

    std::map<std::string, Events> events_;
    std::optional<Events> flood_;
};

[[nodiscard]] inline PendingChanges::Time steady_time() {
    return std::chrono::duration_cast<PendingChanges::Time>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace galley::cook
