// An engine's structs of callbacks, as the interfaces that the server takes.
#pragma once

#include <memory>

#include "galley.h"
#include "galley/runtime/executor.hpp"
#include "galley/runtime/source.hpp"
#include "galley/runtime/uploader.hpp"

namespace galley::c_api {

[[nodiscard]] std::unique_ptr<runtime::Uploader> uploader_of(const galley_uploader& callbacks);
[[nodiscard]] std::shared_ptr<runtime::Source> source_of(const galley_files& callbacks);
[[nodiscard]] std::unique_ptr<runtime::Executor> executor_of(const galley_executor& callbacks);

}  // namespace galley::c_api
