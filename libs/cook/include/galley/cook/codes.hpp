// The error and diagnostic codes of `cook`.
#pragma once

#include <string_view>

namespace galley::cook::codes {

/// galley.toml is not TOML, or has an unknown key or a value of the wrong type.
inline constexpr std::string_view bad_settings = "settings.invalid";
/// A pattern in galley.toml matches no file.
inline constexpr std::string_view unused_pattern = "settings.unused-pattern";

/// The output folder holds files and was not made by a cook.
inline constexpr std::string_view foreign_output = "cook.foreign-output";
/// The folder is not the output of a finished cook.
inline constexpr std::string_view not_cooked = "cook.not-cooked";
/// No asset has that name or id.
inline constexpr std::string_view unknown_asset = "cook.unknown-asset";
/// Two sources' names differ only in case or Unicode normal form.
inline constexpr std::string_view name_conflict = "cook.name-conflict";
/// A source's name is not UTF-8, or has a control character.
inline constexpr std::string_view bad_name = "cook.bad-name";
/// Parts of one model share a name, so they are told apart by position.
inline constexpr std::string_view duplicate_part_name = "cook.duplicate-part-name";
/// A file is not of a type that the cook takes.
inline constexpr std::string_view not_a_source = "cook.not-a-source";
/// A warning: a scene refers to an asset that is missing, failed, or is of another kind.
inline constexpr std::string_view missing_reference = "cook.missing-reference";
/// A warning: a scene's material reads a texture as something other than it is cooked as.
inline constexpr std::string_view wrong_usage = "cook.wrong-usage";
/// A warning: the source folder has no sources, or is only a part of a project.
inline constexpr std::string_view doubtful_folder = "cook.doubtful-folder";
/// A file changed between two reads of one cook.
inline constexpr std::string_view source_changed = "cook.source-changed";
/// Cooking one source needed more memory than the machine gave.
inline constexpr std::string_view out_of_memory = "cook.out-of-memory";
/// A warning: changes give no events here, so a watcher polls.
inline constexpr std::string_view cannot_watch = "watch.no-events";
/// A shard's number is out of range, or it has no cache that it may write.
inline constexpr std::string_view bad_shard = "cook.bad-shard";
/// An asset is larger than a budget in galley.toml allows.
inline constexpr std::string_view over_budget = "cook.over-budget";

/// A line of galley.ids is not an id and a name.
inline constexpr std::string_view bad_ids_file = "ids.invalid";
/// Two assets have one id.
inline constexpr std::string_view id_collision = "ids.collision";
/// A source moved, and galley.ids now pins its id.
inline constexpr std::string_view moved = "ids.moved";
/// Files with the same content went and came, and which became which is unknown.
inline constexpr std::string_view ambiguous_move = "ids.ambiguous-move";
/// A source moved, but a locked cook may not pin its id.
inline constexpr std::string_view unpinned_move = "ids.unpinned-move";
/// The path is not inside a folder that has a galley.ids.
inline constexpr std::string_view not_a_project = "ids.not-a-project";
/// A move would overwrite a file or leave the project.
inline constexpr std::string_view bad_move = "ids.bad-move";

}  // namespace galley::cook::codes
