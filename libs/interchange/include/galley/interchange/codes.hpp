// The error and diagnostic codes of `interchange`.
#pragma once

#include <string_view>

namespace galley::codes {

// Finding files.

/// A name leads out of the source roots.
inline constexpr std::string_view source_outside_roots = "source.outside-roots";
/// No file has exactly this name, and several differ from it only in case or normal form.
inline constexpr std::string_view source_ambiguous = "source.ambiguous";
/// A URI has a scheme or a host. Nothing is ever fetched.
inline constexpr std::string_view source_remote = "source.remote";
/// A reference to a file was misspelled, and the file was found all the same. A warning.
inline constexpr std::string_view source_respelled = "source.respelled";

// Importing and exporting models.

/// A model breaks its format's rules, or is cut short.
inline constexpr std::string_view model_malformed = "model.malformed";
/// A model needs a version or an extension that Galley does not read.
inline constexpr std::string_view model_unsupported = "model.unsupported";
/// A model is past one of the `ImportLimits`, or past what a format can hold.
inline constexpr std::string_view model_too_large = "model.too-large";
/// A model holds nothing that a format could store.
inline constexpr std::string_view model_empty = "model.empty";
/// A part of a model was left out. A warning, or a note if it has no effect on how the model looks.
inline constexpr std::string_view model_dropped = "model.dropped";
/// A part of a model broke the rules, and was corrected. A warning.
inline constexpr std::string_view model_repaired = "model.repaired";
/// A part of a model became the nearest thing that Galley has. A warning.
inline constexpr std::string_view model_approximated = "model.approximated";
/// A part of a model changed form with no loss, such as its units. A note.
inline constexpr std::string_view model_converted = "model.converted";

}  // namespace galley::codes
